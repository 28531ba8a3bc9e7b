// The browser's half of pages/compare/links.py: copying a link to a result, and opening one.
studio.links = (() => {
  const PREFIX = "#result=";
  const COPIED_MILLISECONDS = 2500;
  const channel = Promise.withResolvers(); // the `trigger` of the view through which the server is reached

  // The values leave the address bar, or a reload would put them back over what has been typed since.
  async function open() {
    const fragment = location.hash;
    if (!fragment.startsWith(PREFIX)) return;
    history.replaceState(null, "", location.pathname + location.search);
    const trigger = await channel.promise;
    trigger("select", { index: 0, value: fragment.slice(1) });
  }

  async function copy(button) {
    const { link, caveat } = button.dataset;
    try {
      await navigator.clipboard.writeText(link);
    } catch {
      prompt(`Copy this link. ${caveat}`, link); // a page on plain HTTP, or in a frame, may have no clipboard
      return;
    }
    if (caveat) alert(`The link is copied. ${caveat}`);
    button.dataset.copied = "";
    setTimeout(() => delete button.dataset.copied, COPIED_MILLISECONDS);
  }

  addEventListener("hashchange", open);
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-link]");
    if (button && event.detail <= 1) copy(button);
  });
  return { attach: channel.resolve, open };
})();
