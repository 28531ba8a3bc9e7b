// The Prosody page's editor. The selected word and the changes live here, so neither waits for the server.
// The server draws two <prosody-part> elements: the chart, which has a column for each word, and the controls.
(() => {
  const SETTLE_MILLISECONDS = 250; // changes are sent after such a pause, so a held arrow key sends once
  const HIRAGANA_TO_KATAKANA = 0x60; // code points
  const state = () => studio.memory.prosody;
  const selectedColumn = () => document.querySelector(`#prosody-score [data-word="${state().word}"]`);
  const moraeOf = (column) => column.querySelectorAll("[data-mora]");
  let timer = null;

  function toKatakana(text) {
    const plain = text.normalize("NFKC").replace(/\s/g, "");
    return plain.replace(/[ぁ-ゖ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) + HIRAGANA_TO_KATAKANA));
  }

  // An accent is the number of morae after which the pitch falls. A fall at a phrase's very end counts as none, or 0.
  function audibleAccent(accent, column) {
    return accent < moraeOf(column).length ? accent : 0;
  }

  function accentOf(column) {
    const moved = state().changes[column.dataset.word]?.accent;
    return audibleAccent(moved ?? Number(column.dataset.accent), column);
  }

  // A phrase starts low and stays high up to its accent, unless the accent is on its first mora.
  function isHigh(moraNumber, accent) {
    if (moraNumber === 1) return accent === 1;
    return accent === 0 || moraNumber <= accent;
  }

  function drawColumn(column) {
    column.querySelector(".name").ariaPressed = Number(column.dataset.word) === state().word;
    column.classList.toggle("changed", column.dataset.word in state().changes);
    const accent = accentOf(column);
    for (const mora of moraeOf(column)) {
      const number = Number(mora.dataset.mora);
      mora.ariaPressed = number === accent;
      mora.classList.toggle("high", isHigh(number, accent));
    }
  }

  function drawControls(controls) {
    const { key, changes } = state();
    const column = selectedColumn();
    controls.querySelector("h3").textContent = `“${column.querySelector(".name").title}”`;
    controls.querySelector(".facts").textContent = column.dataset.facts;
    controls.querySelector("[data-undo]").hidden = Object.keys(changes).length === 0;
    controls.querySelector("[name=changes]").value = JSON.stringify({ key, changes });
  }

  function fillInputs(controls) {
    const { key, word, changes } = state();
    controls.filledFor = key;
    for (const input of controls.querySelectorAll("[data-change]")) {
      const unchanged = input.dataset.plain ?? selectedColumn().dataset.reading;
      input.value = changes[word]?.[input.dataset.change] ?? unchanged;
      showValue(input);
    }
  }

  // A redrawn chart leaves the inputs alone, since someone may be typing or dragging.
  function draw({ withInputs = false } = {}) {
    const chart = document.querySelector("#prosody-score prosody-part");
    const controls = document.querySelector("#prosody-controls prosody-part");
    const key = controls?.getAttribute("key");
    if (!key || key !== chart?.getAttribute("key")) return; // one of the two is still on its way
    if (state()?.key !== key) studio.memory.prosody = { key, word: 0, changes: {} };
    chart.querySelectorAll("[data-word]").forEach(drawColumn);
    drawControls(controls);
    if (withInputs || controls.filledFor !== key) fillInputs(controls);
    studio.memory.write();
  }

  function showValue(input) {
    if (input.type === "range") input.parentNode.querySelector("output").textContent = input.value;
  }

  // Sets one property of the selected word. Going back to its `unchanged` value removes the change.
  function change(name, value, unchanged) {
    const { word, changes } = state();
    changes[word] = { ...changes[word], [name]: value };
    if (value === unchanged) delete changes[word][name];
    if (Object.keys(changes[word]).length === 0) delete changes[word];
    send();
  }

  function send() {
    draw();
    clearTimeout(timer);
    const field = document.querySelector("#prosody-controls [name=changes]");
    timer = setTimeout(() => field.dispatchEvent(new Event("change", { bubbles: true })), SETTLE_MILLISECONDS);
  }

  function toggleAccent(column, moraNumber) {
    const accent = moraNumber === accentOf(column) ? 0 : audibleAccent(moraNumber, column);
    change("accent", accent, Number(column.dataset.accent));
  }

  function changeReading(input) {
    const { reading, accent } = selectedColumn().dataset;
    input.value = toKatakana(input.value) || reading;
    if (!input.reportValidity()) return;
    change("accent", Number(accent), Number(accent)); // a moved accent belonged to the old morae
    change("reading", input.value, reading);
  }

  function onClick({ target, detail: clickCount }) {
    const column = target.closest("[data-word]");
    if (column) {
      state().word = Number(column.dataset.word);
      if (target.dataset.mora && clickCount < 2) toggleAccent(column, Number(target.dataset.mora));
      draw({ withInputs: true });
    } else if (target.matches("[data-undo]")) {
      state().changes = {};
      document.querySelector("#prosody-controls [type=range]").focus(); // the button is about to be hidden
      send();
      draw({ withInputs: true });
    }
  }

  function onChange({ target }) {
    if (target.type === "range") change(target.dataset.change, Number(target.value), Number(target.dataset.plain));
    if (target.type === "text") changeReading(target);
  }

  class ProsodyPart extends HTMLElement {
    static observedAttributes = ["key", "drawing"];

    constructor() {
      super();
      this.addEventListener("input", ({ target }) => showValue(target));
      this.addEventListener("click", onClick);
      this.addEventListener("change", onChange);
    }

    connectedCallback() {
      queueMicrotask(draw);
    }

    attributeChangedCallback() {
      queueMicrotask(draw);
    }
  }
  customElements.define("prosody-part", ProsodyPart);
})();
