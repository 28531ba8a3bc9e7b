// Shows whichever page the server says is next, and moves on only when the server has stored the answer.

import { h, paragraph, plainButton } from "./elements.js";
import { PAGES } from "./pages.js";
import { Player, decode } from "./player.js";
import { Refused, changeListener, fetchPage, fetchSound, participant, preview, sendAnswer } from "./server.js";
import { lab, text } from "./setup.js";

const RETRY_MS = 1500;
const TICK_MS = 50;
const main = document.getElementById("page");
const problem = document.getElementById("problem");
const footer = document.getElementById("footer");
const shared = lab && !participant; // many listeners take their turns at this browser
let current = null; // the page that is shown, or nothing while one is being sent or loaded

function say(message) {
  problem.hidden = !message;
  problem.textContent = message ?? "";
}

/** Tries until the server replies, telling the listener meanwhile. A repeated answer is stored only once. */
async function persist(attempt, message) {
  for (;;) {
    try {
      const result = await attempt();
      say(null);
      return result;
    } catch (error) {
      if (error instanceof Refused) throw error;
      say(message);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

const load = (attempt) => persist(attempt, text("loading_failed"));

async function loadSound(view, position) {
  const { bytes, receipt } = await fetchSound(view.number, position);
  // Trimming goes by the left channel, so it would cut off the last beeps on the right.
  const clip = await decode(bytes, { trim: view.page !== "headphones" });
  return { receipt, ...clip };
}

async function show(view) {
  current = null;
  main.ariaBusy = true;
  const positions = [...Array(view.sounds ?? 0).keys()];
  const sounds = await load(() => Promise.all(positions.map((position) => loadSound(view, position))));
  const player = new Player(sounds, view.listen_seconds ?? Infinity, update);
  const page = PAGES[view.page](view, player, show);
  const button = h("button", { className: "next" }, page.button ?? text("next"));
  const todo = h("span", { role: "status" });
  const actions = page.answer && h("div", { className: "actions" }, todo, button);
  const form = h("form", { oninput: update, onclick: update, onsubmit: submit }, ...page.nodes, actions, page.hint);
  current = { view, page, player, button, todo, receipts: sounds.map((sound) => sound.receipt) };
  main.replaceChildren(form);
  Object.assign(main.dataset, { page: view.page, number: view.number ?? "" });
  main.ariaBusy = false;
  main.focus();
  scrollTo(0, 0);
  footer.replaceChildren(...(view.listener && !preview ? footerNodes(view, page) : []));
  update();
}

function footerNodes(view, page) {
  const code = paragraph("", `${text("listener_code")} `, h("b", {}, view.listener), page.answer && ` · ${text("saved")}`);
  const next = () => {
    if (!current) return;
    const isOver = !page.answer;
    if (isOver || confirm(text("new_sitting_confirm"))) startNewSitting();
  };
  return shared ? [code, plainButton(text("new_sitting"), next)] : [code];
}

function startNewSitting() {
  current?.player.stop();
  changeListener();
  start();
}

function update() {
  if (!current?.page.answer) return;
  const { page, button, todo } = current;
  page.update?.();
  const answer = page.answer();
  button.disabled = typeof answer === "string";
  const left = button.disabled ? answer : "";
  if (todo.textContent !== left) todo.textContent = left; // or a screen reader repeats it
}

async function submit(event) {
  event.preventDefault();
  const shown = current;
  const answer = shown?.page.answer?.();
  if (typeof answer !== "object") return;
  shown.player.stop();
  current = null;
  main.ariaBusy = true;
  shown.button.disabled = true;
  try {
    const sent = { number: shown.view.number, receipts: shown.receipts, ...answer };
    const next = await persist(() => sendAnswer(sent), text("saving_failed"));
    await start(next);
  } catch (error) {
    if (error.view) return stop(error);
    if (error.status === 409) {
      await start(); // another tab has moved on
    } else {
      current = shown;
      main.ariaBusy = false;
    }
    say(`${text("not_saved")} ${error.message}`);
    update();
  }
}

async function start(view) {
  try {
    await show(view ?? (await load(fetchPage)));
  } catch (error) {
    if (error.status === 409) return start(); // another tab has moved on
    await stop(error);
  }
}

function stop(error) {
  say(null);
  return show({ page: "stopped", message: error.message, ...error.view });
}

document.addEventListener("keydown", (event) => {
  if (!current?.page.answer || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter") {
    // On a button, Enter presses it, until the page is ready to be sent.
    const pressesButton = event.target.matches("button") && current.button.disabled;
    if (!pressesButton && !event.target.matches("textarea") && !event.repeat) submit(event);
    return;
  }
  const action = current.page.keys?.[event.key.toLowerCase()];
  if (!action || (event.repeat && event.key.length === 1)) return;
  event.preventDefault();
  action();
  update();
  if (!main.contains(document.activeElement) || document.activeElement.disabled) main.focus({ preventScroll: true });
});

setInterval(() => {
  if (current?.player.voice) update();
}, TICK_MS);
Object.assign(document.getElementById("preview"), { hidden: !preview, textContent: text("preview") });
await start();
// Whoever opens a lab's link is the next listener, unless the last one is still under way.
const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
if (shared && !reloaded && ["done", "failed"].includes(current.view.page)) startNewSitting();
