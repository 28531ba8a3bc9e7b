// Keeps the page working through a dropped connection. A request that fails waits until the server is back.
// Its events are "lost", "back" and "restarted".
studio.connection = (() => {
  const PROXY_FAILURES = [502, 504];
  const WATCH_MILLISECONDS = 5000;
  const ATTEMPTS = 4;
  const connection = Object.assign(new EventTarget(), {
    headers: {}, // added to every request
    uploads: 0, // under way
    closing: false, // if so, a request must outlive the page
  });
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  let recovery = null;

  // Which start of the server is answering, or nothing if none is.
  async function currentInstance() {
    try {
      const response = await fetch("instance");
      return (await response.json()).instance;
    } catch {
      return null;
    }
  }

  async function recover() {
    await sleep(250); // leaving the page breaks its requests too
    for (;;) {
      const instance = await currentInstance();
      if (instance === studio.instance) break;
      connection.dispatchEvent(new Event(instance ? "restarted" : "lost"));
      await sleep(1000);
    }
    recovery = null;
    connection.dispatchEvent(new Event("back"));
  }

  function serverIsBack() {
    recovery ??= recover();
    return recovery;
  }

  async function sendUntilAnswered({ attempt, headers, signal }) {
    for (let count = 1; ; count++) {
      const response = await attempt({ headers, keepalive: connection.closing }).catch((error) => {
        if (signal?.aborted) throw error;
      });
      if (response && !PROXY_FAILURES.includes(response.status)) return response;
      // A request that keeps failing while the server answers others was refused, as an oversized upload is.
      if (count === ATTEMPTS)
        return response ?? Response.json({ error: "The studio did not accept that." }, { status: 500 });
      await serverIsBack();
    }
  }

  async function send(request) {
    for (const [name, value] of Object.entries(connection.headers)) request.headers.set(name, value);
    if (request.isUpload) connection.uploads++;
    try {
      return await sendUntilAnswered(request);
    } finally {
      if (request.isUpload) connection.uploads--;
    }
  }

  // Tells the server that the visitor is still here, and notices a restart while the page is idle.
  async function watch() {
    for (;;) {
      await sleep(WATCH_MILLISECONDS);
      if ((await currentInstance()) !== studio.instance) await serverIsBack();
    }
  }

  studio.gradio.divertRequests({ send, onBreak: serverIsBack });
  watch();
  return connection;
})();
