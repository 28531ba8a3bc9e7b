// What every view does in the browser: its events, its unsent text, and where the focus goes when it is drawn again.
studio.fields = (id) => {
  const fields = [...document.querySelectorAll(`#${id} [name]`)];
  const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
  return Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
};

// Not every browser lets Tab stop at a table that scrolls, and Markdown cannot ask for it.
addEventListener(
  "keydown",
  () => {
    for (const table of document.querySelectorAll(".document table")) table.tabIndex = 0;
  },
  { capture: true },
);

studio.view = (element, trigger, watch) => {
  const { memory } = studio;
  const id = element.parentElement.closest(".view")?.id; // its `elem_id`
  const openFolds = new Set();
  let pressedButton = null;
  let moved = null; // the slider that has the focus, and where the user put it

  element.addEventListener("click", (event) => {
    if (event.target.matches("button[name]")) trigger("input", { value: event.target.name });
    const button = event.target.closest("[data-select]");
    if (!button || event.detail > 1) return; // the second of a double click may land on what the first one drew
    if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
    pressedButton = button;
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
  element.addEventListener("toggle", noteFold, true);

  function noteFold({ target }) {
    if (target.open) openFolds.add(target.dataset.key);
    else openFolds.delete(target.dataset.key);
  }

  function reopenFolds() {
    for (const fold of element.querySelectorAll("details[data-key]")) {
      if (openFolds.has(fold.dataset.key)) fold.open = true;
    }
  }

  // The server's answer replaces the text that was sent, but not what has been typed since.
  function restoreDrafts() {
    for (const box of element.querySelectorAll("textarea[name]")) {
      const draft = memory.drafts[box.name];
      if (!draft) continue;
      if (draft.sent && draft.over !== box.defaultValue) delete memory.drafts[box.name];
      else if (box.value !== draft.text) box.value = draft.text;
    }
  }

  // A view's `data-held` says what the server holds for it, so that the page can name the loss after a restart.
  function noteHeld(changed) {
    const held = element.querySelector("[data-held]")?.dataset.held;
    if (held) memory.held[id] = held;
    else if (changed) delete memory.held[id];
  }

  // If the pressed button is gone, the focus stays in its view.
  function keepFocus() {
    if (!pressedButton || pressedButton.isConnected) return;
    pressedButton = null;
    if (document.activeElement !== document.body) return;
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
  }

  // The answer to a press may lie below the window, and a refusal above it too.
  function scrollToStatus() {
    const status = element.querySelector(".status:has(*)");
    if (!status || !navigator.userActivation.isActive) return;
    const { top, bottom } = status.getBoundingClientRect();
    const refusalAbove = top < 0 && status.querySelector(".problem");
    if (refusalAbove || bottom > innerHeight - 40) status.scrollIntoView({ block: "center", behavior: "smooth" });
  }

  function afterDrawing({ changed }) {
    reopenFolds();
    if (moved) moved.slider.value = moved.value; // the answer to an earlier move must not undo a later one
    restoreDrafts();
    noteHeld(changed);
    memory.write();
    keepFocus();
    scrollToStatus();
  }
  watch("value", () => afterDrawing({ changed: true }));
  afterDrawing({ changed: false });
};
