// Shows whichever page the server says is next, and moves on only when the server has stored the answer.

import { PAGES, h } from "./pages.js";
import { Player, decode } from "./player.js";
import { Refused, fetchPage, fetchSound, preview, sendAnswer } from "./server.js";

const RETRY_MS = 1500;
const TICK_MS = 50;
const [main, problem, footer] = ["page", "problem", "footer"].map((id) => document.getElementById(id));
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

const load = (attempt) => persist(attempt, "The test cannot be loaded just now. Trying again…");

async function show(view) {
  current = null;
  main.ariaBusy = true;
  const sounds = await load(() =>
    Promise.all(
      Array.from({ length: view.sounds }, async (_, position) => {
        const { bytes, receipt } = await fetchSound(view.number, position);
        return { receipt, ...(await decode(bytes, view.page !== "headphones")) };
      }),
    ),
  );
  const player = new Player(sounds, view.listen_seconds ?? Infinity, update);
  const page = PAGES[view.page](view, player);
  const [button, todo] = [h("button", { className: "next" }, page.button ?? "Next"), h("span", { role: "status" })];
  const actions = page.answer && h("div", { className: "actions" }, todo, button);
  const form = h("form", { oninput: update, onclick: update, onsubmit: submit }, ...page.nodes, actions, page.hint);
  current = { view, page, player, button, todo, receipts: sounds.map((sound) => sound.receipt) };
  main.replaceChildren(form);
  Object.assign(main.dataset, { page: view.page, number: view.number });
  main.ariaBusy = false;
  main.focus();
  scrollTo(0, 0);
  footer.textContent = view.listener && !preview ? `Listener code ${view.listener} · Each answer is saved as you go.` : "";
  update();
}

function update() {
  if (!current?.page.answer) return;
  const { page, button, todo } = current;
  page.update?.();
  const answer = page.answer();
  button.disabled = typeof answer === "string";
  const text = button.disabled ? answer : "";
  if (todo.textContent !== text) todo.textContent = text; // or a screen reader repeats it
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
    const next = await persist(() => sendAnswer(sent), "Your answer is not saved yet. Keep this page open: trying again…");
    await start(next);
  } catch (error) {
    if (error.status === 409 || error.status === 403) await start();
    else [current, main.ariaBusy] = [shown, false];
    say(`That answer was not saved. ${error.message}`);
    update();
  }
}

async function start(view) {
  try {
    await show(view ?? (await load(fetchPage)));
  } catch (error) {
    if (error.status === 409) return start(); // another tab has moved on
    main.replaceChildren(h("h1", {}, "Listening test"), h("p", {}, error.message));
    main.dataset.page = "refused";
    main.ariaBusy = false;
  }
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
document.getElementById("preview").hidden = !preview;
start();
