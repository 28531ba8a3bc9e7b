// The owner's studies: downloads, playing a stimulus, and the paths inside a chosen folder.
studio.studies = (element, trigger, watch, server) => {
  const NO_ANSWER = { problem: "The studio did not answer. Try again." };
  const SAVING_MILLISECONDS = 60000; // some browsers read a file only after asking where to put it
  studio.view(element, trigger, watch);

  element.addEventListener("click", async ({ target, detail }) => {
    const button = target.closest("[data-download]");
    if (!button || button.ariaBusy || detail > 1) return;
    const { study, download } = button.dataset;
    button.ariaBusy = true;
    const file = (await server.download([study, download]).catch(() => null)) ?? NO_ANSWER;
    button.ariaBusy = null;
    const alert = button.closest(".downloads").querySelector("[role=alert]");
    alert.textContent = file.problem ?? "";
    alert.hidden = !file.problem;
    if (file.problem) return;
    const bytes = Uint8Array.from(atob(file.base64), (letter) => letter.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), SAVING_MILLISECONDS);
  });
};

{
  const audio = new Audio();
  let playing = null; // its button

  const stop = () => {
    audio.pause();
    playing?.setAttribute("aria-pressed", false);
    playing = null;
  };
  audio.onended = stop;
  audio.onerror = stop;
  audio.ontimeupdate = () => {
    if (playing && !playing.offsetParent) stop(); // its button is hidden, so its tab was left
  };

  addEventListener("click", ({ target }) => {
    const button = target.closest?.("[data-play]");
    if (!button) return;
    const again = button === playing;
    stop();
    if (again) return;
    playing = button;
    button.setAttribute("aria-pressed", true);
    audio.src = button.dataset.play;
    audio.play().catch(() => {}); // another clip took its place, or `onerror` has the fault
  });

  // An upload keeps only each file's name, which would pool the folders of several systems.
  const notePaths = ({ target }) => {
    const paths = document.querySelector("#chosen-folder [name=paths]");
    if (paths && target.webkitdirectory) paths.value = JSON.stringify([...target.files].map((file) => file.webkitRelativePath));
  };
  addEventListener("change", notePaths, true);
}
