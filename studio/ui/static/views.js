// What every view does in the browser: its events, its unsent text, and where the focus goes when it is drawn again.
studio.fields = (id) => Object.fromEntries([...document.querySelectorAll(`#${id} [name]`)].map((field) => [field.name, field.value]));

// Gradio's dropdown opens its list again after any key, Tab included, and browsers stop at a list that scrolls.
addEventListener("keydown", (event) => {
  if (event.key !== "Tab" || !event.target.matches("input[aria-expanded]")) return;
  event.stopPropagation();
  document.querySelectorAll("ul[role=listbox]").forEach((list) => (list.tabIndex = -1));
}, true);

// Not every browser lets Tab stop at a table that scrolls, and Markdown cannot ask for it.
addEventListener("keydown", () => document.querySelectorAll(".document table").forEach((table) => (table.tabIndex = 0)), true);

studio.view = (element, trigger, watch) => {
  const { memory } = studio;
  const id = element.closest(".block")?.id;
  const unfolded = new Set();
  let [pressed, moved] = [null, null];

  element.addEventListener("click", (event) => {
    if (event.target.matches("button[name]")) trigger("input", { value: event.target.name });
    const button = event.target.closest("[data-select]");
    if (!button || event.detail > 1) return; // the second of a double click may land on what the first one drew
    if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
    pressed = button;
    trigger("select", { index: 0, value: button.dataset.select });
  });
  element.addEventListener("change", ({ target }) => {
    if (memory.drafts[target.name]) memory.drafts[target.name].sent = true;
    if (target.name) trigger("input", { value: target.name });
  });
  element.addEventListener("input", ({ target }) => {
    if (target.type === "range") moved = { slider: target, value: target.value };
    if (!target.matches("textarea[name]")) return;
    memory.drafts[target.name] = { over: target.defaultValue, text: target.value };
    memory.write();
  });
  element.addEventListener("focusout", () => (moved = null));
  element.addEventListener("toggle", ({ target }) => unfolded[target.open ? "add" : "delete"](target.dataset.key), true);

  function drawn(changed) {
    for (const fold of element.querySelectorAll("details[data-key]")) if (unfolded.has(fold.dataset.key)) fold.open = true;
    if (moved) moved.slider.value = moved.value; // the answer to an earlier move must not undo a later one
    for (const box of element.querySelectorAll("textarea[name]")) {
      const draft = memory.drafts[box.name];
      if (!draft) continue;
      // The server's answer replaces the text that was sent, but not what has been typed since.
      if (draft.sent && draft.over !== box.defaultValue) delete memory.drafts[box.name];
      else if (box.value !== draft.text) box.value = draft.text;
    }
    const held = element.querySelector("[data-held]")?.dataset.held;
    if (held) memory.held[id] = held;
    else if (changed) delete memory.held[id];
    memory.write();
    if (pressed && !pressed.isConnected) {
      if (document.activeElement === document.body) Object.assign(element, { tabIndex: -1 }).focus({ preventScroll: true });
      pressed = null;
    }
    // The answer to a press may lie below the window, and a refusal above it too.
    const status = element.querySelector(".status:has(*)");
    if (!status || !navigator.userActivation.isActive) return;
    const { top, bottom } = status.getBoundingClientRect();
    const above = top < 0 && status.querySelector(".problem");
    if (above || bottom > innerHeight - 40) status.scrollIntoView({ block: "center", behavior: "smooth" });
  }
  watch("value", () => drawn(true));
  drawn(false);
};
