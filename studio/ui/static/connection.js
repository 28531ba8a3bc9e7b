// Gradio's client gives up for good when one request fails or its stream of results breaks: it ignores every later
// event, and reloads the page as soon as the server answers. It has no setting for this, so `fetch` hides the failure
// from it. A request waits until the server is back, and a broken stream ends as an ordinary error.
window.studio ??= {};
studio.connection = (() => {
  const plainFetch = window.fetch.bind(window);
  const connection = Object.assign(new EventTarget(), { headers: {}, uploads: 0, closing: false });
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const PROXY_FAILURES = [502, 504];
  const WATCH_MILLISECONDS = 5000;
  const DROPPED = [
    { msg: "process_completed", success: false,
      output: { title: "No answer", error: "The connection dropped. Try again.", visible: true, duration: 10 } },
    { msg: "close_stream" },
  ];
  let recovery = null;

  const serverId = () => plainFetch("gradio_api/app_id").then((response) => response.json()).then((answer) => answer.app_id, () => null);

  async function recover() {
    await sleep(250); // leaving the page breaks its requests too
    for (;;) {
      const id = await serverId();
      if (id === gradio_config.app_id) break;
      connection.dispatchEvent(new Event(id ? "restarted" : "lost"));
      await sleep(1000);
    }
    recovery = null;
    connection.dispatchEvent(new Event("back"));
  }
  const serverIsBack = () => (recovery ??= recover());

  async function persist(send, signal) {
    for (let attempt = 1; ; attempt++) {
      const response = await send().catch((error) => {
        if (signal?.aborted) throw error;
      });
      if (response && !PROXY_FAILURES.includes(response.status)) return response;
      // A request that keeps failing while the server answers others was refused, as an oversized upload is.
      if (attempt === 4) return response ?? Response.json({ error: "The studio did not accept that." }, { status: 500 });
      await serverIsBack();
    }
  }

  // Passes on whole messages only. If the stream breaks, `mend` gives the messages to end it with.
  function relay(response, signal, mend) {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const body = new ReadableStream({
      async start(controller) {
        let rest = "";
        let closed = false;
        for (let chunk; (chunk = (await reader.read().catch(() => ({}))).value) !== undefined; ) {
          const messages = (rest + chunk).split("\n\n");
          rest = messages.pop();
          closed ||= messages.some((message) => /^data: \{"msg": ?"close_stream"/.test(message));
          messages.forEach((message) => controller.enqueue(`${message}\n\n`));
        }
        if (!closed && !signal.aborted) mend().forEach((last) => controller.enqueue(`data: ${JSON.stringify(last)}\n\n`));
        controller.close();
      },
    });
    return new Response(body.pipeThrough(new TextEncoderStream()), response);
  }

  // Gradio never reopens its heartbeat, so this tells the server that the visitor is still here, and notices a restart.
  (async () => {
    for (;;) {
      await sleep(WATCH_MILLISECONDS);
      if ((await serverId()) !== gradio_config.app_id) await serverIsBack();
    }
  })();

  window.fetch = async (resource, options) => {
    const route = String(resource.url ?? resource).match(/\/gradio_api\/(queue\/data|queue\/join|run|component_server|upload)\b/)?.[1];
    if (!route) return plainFetch(resource, options);
    const headers = new Headers(options?.headers ?? resource.headers);
    Object.entries(connection.headers).forEach(([name, value]) => headers.set(name, value));
    const send = () => plainFetch(resource, { ...options, headers, keepalive: connection.closing });
    const signal = options?.signal ?? resource.signal;
    connection.uploads += route === "upload";
    const response = await persist(send, signal).finally(() => (connection.uploads -= route === "upload"));
    return route === "queue/data" && response.ok ? relay(response, signal, () => (serverIsBack(), DROPPED)) : response;
  };
  return connection;
})();
