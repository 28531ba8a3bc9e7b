// The browser's half of workspace.py. What was typed stays in this tab's sessionStorage, and the rest is on the server.
studio.memory = (() => {
  const KEY = "tts-studio";
  const memory = {
    tab: crypto.getRandomValues(new Uint32Array(4)).join("-"), // names this browser tab to the server
    workspace: null, // the identity of its workspace there
    seen: 0, // the serial number of the last update that any load of the page has had
    fields: {}, // the values of Gradio's fields, by name
    drafts: {}, // text typed in views, by the name of its box
    held: {}, // by view: in words, what a restart of the server would lose
    played: [], // takes that have played by themselves
    tabs: [], // the titles of the open tabs
  };
  function ignoringErrors(useStorage) {
    try {
      useStorage();
    } catch {} // a frame may be denied its storage, and the page then works without
  }
  ignoringErrors(() => Object.assign(memory, JSON.parse(sessionStorage.getItem(KEY))));
  memory.write = () => ignoringErrors(() => sessionStorage.setItem(KEY, JSON.stringify(memory)));
  memory.write();
  return memory;
})();

studio.workspace = (() => {
  const { connection, memory } = studio;
  const channel = Promise.withResolvers(); // the notice's view, through which the server and Gradio are reached
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const visibleTabs = () => [...document.querySelectorAll("[role=tab]")].filter((tab) => tab.offsetParent);
  let layout = null; // from Workspaces.connect. A component is known by its index among the outputs.
  let pending = {}; // properties for Gradio to set, by component
  let drawn = 0; // the serial number of the last update that this load of the page has had
  let polling = false;
  let pollAgain = false;
  let hasHadNews = false;
  let reloading = false;
  let connectionLost = false;
  let userHasClicked = false;
  connection.headers["X-Studio-Tab"] = memory.tab;

  const fieldAt = (index) => layout.fields.find((field) => field.index === index);

  async function showNotice(message) {
    const { element } = await channel.promise;
    const note = element.querySelector("p");
    note.hidden = !message;
    note.firstChild.textContent = message;
  }

  function isUnchanged({ field, values }) {
    const { name, initial } = fieldAt(field);
    return values.includes(memory.fields[name] ?? initial);
  }

  // The channel's `select` event makes Gradio call `deliver`.
  function apply(updates, trigger) {
    const due = updates.filter(({ unlessChanged }) => !unlessChanged || isUnchanged(unlessChanged));
    for (const { index, name, value } of due) {
      pending[index] = { ...pending[index], [name]: value };
      const field = fieldAt(index);
      if (field && name === "value") memory.fields[field.name] = value;
    }
    if (due.length) trigger("select", { index: 0, value: "" });
  }

  function reload() {
    if (reloading) return;
    if (connection.uploads) memory.held.upload = "the file that was being sent";
    memory.write();
    reloading = true;
    location.reload();
  }

  function changeWorkspace(workspace) {
    if (memory.workspace) {
      const gone = new Intl.ListFormat("en").format(new Set(Object.values(memory.held)));
      const loss = gone ? `It no longer has ${gone}. ` : "";
      showNotice(
        `The studio was restarted, or this page was away too long. ${loss}What you typed in the forms is still here.`,
      );
    }
    Object.assign(memory, { workspace, seen: 0, held: {}, drafts: {} });
  }

  // Asks for news until no task is under way.
  async function poll() {
    pollAgain = true;
    if (polling || !layout) return;
    polling = true;
    const { server, trigger } = await channel.promise;
    while (pollAgain) {
      pollAgain = false;
      const news = await server.news({ drawn, seen: memory.seen });
      if (!news) {
        pollAgain = true;
        await sleep(3000);
        continue;
      }
      if (news.workspace !== memory.workspace) {
        if (hasHadNews) return reload();
        changeWorkspace(news.workspace);
      }
      hasHadNews = true;
      apply(news.updates, trigger);
      drawn = news.serial;
      memory.seen = news.serial;
      memory.write();
      if (news.busy) pollAgain = true;
    }
    polling = false;
  }

  async function reopenTabs(titles) {
    for (const title of titles) {
      const find = () => visibleTabs().find((tab) => tab.textContent === title);
      for (let tries = 0; !find() && tries < 50; tries++) await sleep(100); // an inner tab is drawn after its outer one
      if (userHasClicked) return;
      if (find()?.ariaSelected === "false") find().click();
    }
  }

  // The updates that put back what was typed before a reload.
  function rememberedValues() {
    const updates = [];
    for (const { index, name, initial, choices } of layout.fields) {
      const value = memory.fields[name];
      if (value === undefined || JSON.stringify(value) === JSON.stringify(initial)) continue;
      const stillOffered = !choices || [value].flat().every((choice) => choices.includes(choice));
      if (stillOffered) updates.push({ index, name: "value", value });
    }
    return updates;
  }

  addEventListener("pointerdown", () => (userHasClicked = true));
  connection.addEventListener("restarted", reload);
  connection.addEventListener("lost", () => {
    connectionLost = true;
    showNotice("The connection to the studio is lost. The page will carry on when it is back.");
  });
  connection.addEventListener("back", async () => {
    if (connectionLost) showNotice("");
    connectionLost = false;
    poll();
    (await channel.promise).trigger("submit");
  });
  addEventListener("beforeunload", (event) => {
    const notYetOnServer = connection.uploads > 0 || studio.gradio.isRecording();
    if (notYetOnServer && !reloading) event.preventDefault();
  });
  addEventListener("pagehide", async () => {
    const openTabs = visibleTabs().filter((tab) => tab.ariaSelected === "true");
    if (hasHadNews) memory.tabs = openTabs.map((tab) => tab.textContent);
    memory.write();
    connection.closing = true;
    if (polling) (await channel.promise).server.close({}); // or the server would take this for a dropped connection
  });
  addEventListener("pageshow", () => (connection.closing = false));

  return {
    attach(element, trigger, server, watch) {
      element.querySelector("button").onclick = () => showNotice("");
      watch("value", poll);
      channel.resolve({ element, trigger, server });
    },
    async open(description) {
      const { trigger } = await channel.promise;
      layout = description;
      apply(rememberedValues(), trigger);
      poll();
      reopenTabs(memory.tabs);
      await sleep(0);
      trigger("submit");
    },
    // One `gr.update` for each output.
    deliver() {
      const updates = pending;
      pending = {};
      return Array.from({ length: layout.outputs }, (_, index) => ({ ...layout.emptyUpdate, ...updates[index] }));
    },
    save(values) {
      if (!layout) return;
      layout.fields.forEach(({ index, name }, place) => {
        if (!pending[index]) memory.fields[name] = values[place];
      });
      memory.write();
    },
  };
})();
