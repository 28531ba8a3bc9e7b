// Shows whichever page the server says is next, and moves on only when the server has stored the answer.

import { h, paragraph, plainButton } from "./elements.js";
import { PAGES } from "./pages.js";
import { Player, decode } from "./player.js";
import { Refused, changeListener, fetchPage, fetchSound, participant, preview, sendAnswer } from "./server.js";
import { lab, text } from "./setup.js";

const RETRY_MS = 1500;
const TICK_MS = 50;
const [main, problem, footer] = ["page", "problem", "footer"].map((id) => document.getElementById(id));
const shared = lab && !participant; // many listeners take their turns at this browser
let current = null;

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

async function show(view) {
  current = null;
  main.ariaBusy = true;
  const sounds = await load(() =>
    Promise.all(
      Array.from({ length: view.sounds ?? 0 }, async (_, position) => {
        const { bytes, receipt } = await fetchSound(view.number, position);
        return { receipt, ...(await decode(bytes, view.page !== "headphones")) };
      }),
    ),
  );
  const player = new Player(sounds, view.listen_seconds ?? Infinity, update);
  const page = PAGES[view.page](view, player, show);
  const [button, todo] = [h("button", { className: "next" }, page.button ?? text("next")), h("span", { role: "status" })];
  const actions = page.answer && h("div", { className: "actions" }, todo, button);
  const form = h("form", { oninput: update, onclick: update, onsubmit: submit }, ...page.nodes, actions, page.hint);
  current = { view, page, player, button, todo, receipts: sounds.map((sound) => sound.receipt) };
  main.replaceChildren(form);
  Object.assign(main.dataset, { page: view.page, number: view.number ?? "" });
  main.ariaBusy = false;
  main.focus();
  scrollTo(0, 0);
  footer.replaceChildren(...(view.listener && !preview ? foot(view, page) : []));
  update();
}

function foot(view, page) {
  const code = paragraph("", `${text("listener_code")} `, h("b", {}, view.listener), page.answer && ` · ${text("saved")}`);
  const next = () => current && (!page.answer || confirm(text("new_sitting_confirm"))) && startNewSitting();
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
  main.ariaBusy = shown.button.disabled = true;
  try {
    const sent = { number: shown.view.number, receipts: shown.receipts, ...answer };
    const next = await persist(() => sendAnswer(sent), text("saving_failed"));
    await start(next);
  } catch (error) {
    if (error.view) return stop(error);
    if (error.status === 409) await start();
    else [current, main.ariaBusy] = [shown, false];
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
    const own = event.target.matches("textarea") || (event.target.matches("button") && current.button.disabled);
    if (!own && !event.repeat) submit(event);
    return;
  }
  const action = current.page.keys?.[event.key.toLowerCase()];
  if (!action || (event.repeat && event.key.length === 1)) return;
  event.preventDefault();
  action();
  update();
  if (!main.contains(document.activeElement) || document.activeElement.disabled) main.focus({ preventScroll: true });
});

setInterval(() => current?.player.voice && update(), TICK_MS);
Object.assign(document.getElementById("preview"), { hidden: !preview, textContent: text("preview") });
await start();
// Whoever opens a lab's link is the next listener, unless the last one is still under way.
const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
if (shared && !reloaded && ["done", "failed"].includes(current.view.page)) startNewSitting();
