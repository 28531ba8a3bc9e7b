// Every use of Gradio's internals in the browser. The pages' own scripts are in studio/ui/static.
window.studio ??= {};
studio.gradio = (() => {
  const ROUTES = /\/gradio_api\/(queue\/data|queue\/join|run|component_server|upload)\b/;
  const CLOSES_STREAM = /^data: \{"msg": ?"close_stream"/;
  const DROPPED = [
    {
      msg: "process_completed",
      success: false,
      output: { title: "No answer", error: "The connection dropped. Try again.", visible: true, duration: 10 },
    },
    { msg: "close_stream" },
  ];

  // Gradio takes a broken stream of results for a lost server, so the stream is made to end as a failed event would.
  // Only whole messages are passed on, since half of one would spoil the ending.
  function withOrdinaryEnding(response, signal, onBreak) {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const nextText = () => reader.read().then(({ value }) => value, () => undefined);
    const body = new ReadableStream({
      async start(controller) {
        let unfinished = "";
        let closed = false;
        for (let text = await nextText(); text !== undefined; text = await nextText()) {
          const messages = (unfinished + text).split("\n\n");
          unfinished = messages.pop();
          for (const message of messages) {
            if (CLOSES_STREAM.test(message)) closed = true;
            controller.enqueue(`${message}\n\n`);
          }
        }
        if (!closed && !signal.aborted) {
          onBreak();
          for (const message of DROPPED) controller.enqueue(`data: ${JSON.stringify(message)}\n\n`);
        }
        controller.close();
      },
    });
    return new Response(body.pipeThrough(new TextEncoderStream()), response);
  }

  // Gradio's dropdown opens its list again after any key, Tab included, and browsers stop at a list that scrolls.
  function letTabLeaveDropdown(event) {
    if (event.key !== "Tab" || !event.target.matches("input[aria-expanded]")) return;
    event.stopPropagation();
    for (const list of document.querySelectorAll("ul[role=listbox]")) list.tabIndex = -1;
  }
  addEventListener("keydown", letTabLeaveDropdown, true);

  return {
    // After one failed request Gradio's client ignores every event and then reloads the page, and it has no setting
    // for that or for a header of ours. So its requests are handed to `send`, which may add headers and try again.
    divertRequests({ send, onBreak }) {
      const plainFetch = window.fetch.bind(window);
      window.fetch = async (resource, options) => {
        const route = String(resource.url ?? resource).match(ROUTES)?.[1];
        if (!route) return plainFetch(resource, options);
        const signal = options?.signal ?? resource.signal;
        const response = await send({
          attempt: (changes) => plainFetch(resource, { ...options, ...changes }),
          headers: new Headers(options?.headers ?? resource.headers),
          signal,
          isUpload: route === "upload",
        });
        return route === "queue/data" && response.ok ? withOrdinaryEnding(response, signal, onBreak) : response;
      };
    },

    // The recorder has events for starting and stopping, but none for a recording that is dropped. Its buttons tell.
    isRecording: () => Boolean(document.querySelector(".stop-button, .stop-button-paused")?.offsetParent),
  };
})();
