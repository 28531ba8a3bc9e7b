// The browser's half of workspace.py. What was typed stays in this tab's sessionStorage, and the rest is on the server.
studio.memory = (() => {
  const KEY = "tts-studio";
  const tab = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const memory = { tab, workspace: null, seen: 0, fields: {}, drafts: {}, held: {}, played: [], tabs: [] };
  const quietly = (use) => {
    try {
      use();
    } catch {} // a frame may be denied its storage, and the page then works without
  };
  quietly(() => Object.assign(memory, JSON.parse(sessionStorage.getItem(KEY))));
  memory.write = () => quietly(() => sessionStorage.setItem(KEY, JSON.stringify(memory)));
  memory.write();
  return memory;
})();

studio.workspace = (() => {
  const { connection, memory } = studio;
  const channel = Promise.withResolvers();
  const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const chosenTabs = () => [...document.querySelectorAll("[role=tab][aria-selected=true]")].filter((tab) => tab.offsetParent);
  let layout = null;
  let pending = {}; // properties for Gradio to set, by component
  let drawn = 0;
  let [following, wanted, known, leaving, lost, touched] = Array(6).fill(false);
  connection.headers["X-Studio-Tab"] = memory.tab;

  async function tell(message) {
    const note = (await channel.promise).element.querySelector("p");
    note.hidden = !message;
    note.firstChild.textContent = message;
  }

  function isUnchanged({ field, values }) {
    const { name, initial } = layout.fields.find(({ id }) => id === field);
    return values.includes(memory.fields[name] ?? initial);
  }

  function set(updates, trigger) {
    const due = updates.filter(({ unlessChanged }) => !unlessChanged || isUnchanged(unlessChanged));
    for (const { id, name, value } of due) {
      pending[id] = { ...pending[id], [name]: value };
      const field = layout.fields.find((each) => each.id === id);
      if (field && name === "value") memory.fields[field.name] = value;
    }
    if (due.length) trigger("select", { index: 0, value: "" });
  }

  function startAgain() {
    if (leaving) return;
    if (connection.uploads) memory.held.upload = "the file that was being sent";
    memory.write();
    leaving = true;
    location.reload();
  }

  function meet(workspace) {
    const gone = new Intl.ListFormat("en").format(new Set(Object.values(memory.held)));
    if (memory.workspace) {
      const loss = gone ? `It no longer has ${gone}. ` : "";
      tell(`The studio was restarted, or this page was away too long. ${loss}What you typed in the forms is still here.`);
    }
    Object.assign(memory, { workspace, seen: 0, held: {}, drafts: {} });
  }

  // Asks for news until no task is under way.
  async function follow() {
    wanted = true;
    if (following || !layout) return;
    following = true;
    const { server, trigger } = await channel.promise;
    while (wanted) {
      wanted = false;
      const news = await server.news({ drawn, seen: memory.seen });
      if (!news) {
        wanted = true;
        await pause(3000);
        continue;
      }
      if (news.workspace !== memory.workspace) {
        if (known) return startAgain();
        meet(news.workspace);
      }
      known = true;
      set(news.updates, trigger);
      drawn = memory.seen = news.serial;
      memory.write();
      wanted ||= news.busy;
    }
    following = false;
  }

  async function reopenTabs(names) {
    for (const name of names) {
      const find = () => [...document.querySelectorAll("[role=tab]")].find((tab) => tab.offsetParent && tab.textContent === name);
      for (let tries = 0; !find() && tries < 50; tries++) await pause(100); // an inner tab is drawn after its outer one
      if (touched) return;
      if (find()?.ariaSelected === "false") find().click();
    }
  }

  addEventListener("pointerdown", () => (touched = true));
  connection.addEventListener("restarted", startAgain);
  connection.addEventListener("lost", () => {
    lost = true;
    tell("The connection to the studio is lost. The page will carry on when it is back.");
  });
  connection.addEventListener("back", async () => {
    if (lost) tell("");
    lost = false;
    follow();
    (await channel.promise).trigger("submit");
  });
  addEventListener("beforeunload", (event) => {
    const recording = document.querySelector(".stop-button, .stop-button-paused")?.offsetParent;
    if (!leaving && (connection.uploads || recording)) event.preventDefault(); // neither is on the server yet
  });
  addEventListener("pagehide", async () => {
    if (known) memory.tabs = chosenTabs().map((tab) => tab.textContent);
    memory.write();
    connection.closing = true;
    if (following) (await channel.promise).server.close({}); // or the server would take this for a dropped connection
  });
  addEventListener("pageshow", () => (connection.closing = false));

  return {
    attach(element, trigger, server, watch) {
      element.querySelector("button").onclick = () => tell("");
      watch("value", follow);
      channel.resolve({ element, trigger, server });
    },
    async open(described) {
      const { trigger } = await channel.promise;
      layout = described;
      const restored = [];
      for (const { id, name, initial, choices } of layout.fields) {
        const { [name]: value = initial } = memory.fields;
        const offered = !choices || [value].flat().every((each) => choices.includes(each));
        if (offered && JSON.stringify(value) !== JSON.stringify(initial)) restored.push({ id, name: "value", value });
      }
      set(restored, trigger);
      follow();
      reopenTabs(memory.tabs);
      await pause(0);
      trigger("submit");
    },
    deliver() {
      const updates = pending;
      pending = {};
      return layout.shown.map((id) => updates[id] && { __type__: "update", ...updates[id] });
    },
    save(values) {
      if (!layout) return;
      layout.fields.forEach(({ id, name }, place) => pending[id] || (memory.fields[name] = values[place]));
      memory.write();
    },
  };
})();
