// Talking to the study's server, as one listener.

const parameters = new URLSearchParams(location.search);
const ID_PARAMETERS = ["prolific_pid", "participant", "pid", "workerid"];
const SILENCE_MS = 15000; // how long the server may take to begin its reply

export const preview = parameters.get("preview");

function identify() {
  for (const [name, value] of parameters) {
    // A platform's own preview leaves its placeholder, such as {{%PROLIFIC_PID%}}, in the link.
    if (ID_PARAMETERS.includes(name.toLowerCase()) && value.trim() && !value.includes("{{")) return `id:${value.trim()}`;
  }
  const fresh = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    const storage = preview ? sessionStorage : localStorage;
    const slot = `listener ${location.pathname}`;
    if (!storage.getItem(slot)) storage.setItem(slot, fresh);
    return storage.getItem(slot);
  } catch {
    // Storage is blocked, so the address has to remember who this is.
    if (!location.hash) history.replaceState(null, "", `#${fresh}`);
    return location.hash;
  }
}

const headers = { "X-Listener": encodeURIComponent(identify()), "X-Preview": encodeURIComponent(preview ?? "") };

/** The server has said no. Any other error may pass, so it is worth trying again. */
export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, body) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), SILENCE_MS);
  const response = await fetch(path, { method: body ? "POST" : "GET", body, headers, signal: abort.signal }).finally(
    () => clearTimeout(timer),
  );
  if (response.ok) return response;
  const { error } = await response.json();
  throw error && response.status < 500 ? new Refused(error, response.status) : new Error(error);
}

export const fetchPage = async () => (await request("page")).json();
export const sendAnswer = async (answer) => (await request("answer", JSON.stringify(answer))).json();

export async function fetchSound(number, position) {
  const response = await request(`audio/${number}/${position}`);
  return { bytes: await response.arrayBuffer(), receipt: response.headers.get("X-Receipt") };
}
