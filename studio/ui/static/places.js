// A button with `data-page` opens that tab, and scrolls to its `data-element`. It needs nothing of the server.
document.addEventListener("click", (event) => {
  const { page, element } = event.target.closest("[data-page]")?.dataset ?? {};
  if (!page) return;
  document.querySelector(`#pages [role=tab][data-tab-id="${page}"]`)?.click();
  const giveUpAt = performance.now() + 5000;

  // Gradio draws a tab some frames after it is first opened.
  function scrollOnceDrawn() {
    const target = document.getElementById(element);
    if (target?.offsetParent) target.scrollIntoView({ block: "start" });
    else if (performance.now() < giveUpAt) requestAnimationFrame(scrollOnceDrawn);
  }
  if (element) scrollOnceDrawn();
  else scrollTo({ top: 0 });
});
