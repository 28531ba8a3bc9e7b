// Talking to the study's server, as one listener.

import { text } from "./setup.js";

const parameters = new URLSearchParams(location.search);
const ID_PARAMETERS = ["prolific_pid", "participant", "pid", "workerid"];
const SILENCE_MS = 15000; // how long the server may take to begin its reply
const SHUT_OUT = [401, 403, 451];

export const preview = parameters.get("preview");

// A platform's own preview leaves its placeholder, such as {{%PROLIFIC_PID%}}, in the link.
const isId = ([name, value]) => ID_PARAMETERS.includes(name.toLowerCase()) && value.trim() && !value.includes("{{");
export const participant = [...parameters].find(isId)?.[1].trim();

function identify(anew) {
  if (participant) return `id:${participant}`;
  const fresh = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    const storage = preview ? sessionStorage : localStorage;
    const slot = `listener ${location.pathname}`;
    if (anew || !storage.getItem(slot)) storage.setItem(slot, fresh);
    return storage.getItem(slot);
  } catch {
    // Storage is blocked, so the address has to remember who this is.
    if (anew || !location.hash) history.replaceState(null, "", `#${fresh}`);
    return location.hash;
  }
}

const headers = { "X-Listener": encodeURIComponent(identify(false)), "X-Preview": encodeURIComponent(preview ?? "") };

/** From now on this browser is someone else. */
export function changeListener() {
  headers["X-Listener"] = encodeURIComponent(identify(true));
}

/** The server has said no. Any other error may pass, so it is worth trying again. */
export class Refused extends Error {
  constructor(message, status, view) {
    super(message);
    Object.assign(this, { status, view }); // a view is of the sitting's last page
  }
}

async function request(path, body) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), SILENCE_MS);
  const response = await fetch(path, { method: body ? "POST" : "GET", body, headers, signal: abort.signal }).finally(
    () => clearTimeout(timer),
  );
  if (response.ok) return response;
  const { error, view, detail } = await response.json().catch(() => ({}));
  if (error && response.status < 500) throw new Refused(error, response.status, view);
  // The studio or a proxy in front of the study has shut this listener out, and waiting will not change that.
  if (SHUT_OUT.includes(response.status)) throw new Refused(`${text("shut_out")} ${detail ?? ""}`, response.status, {});
  throw new Error(error);
}

export const fetchPage = async () => (await request("page")).json();
export const sendAnswer = async (answer) => (await request("answer", JSON.stringify(answer))).json();

export async function fetchSound(number, position) {
  const response = await request(`audio/${number}/${position}`);
  return { bytes: await response.arrayBuffer(), receipt: response.headers.get("X-Receipt") };
}
