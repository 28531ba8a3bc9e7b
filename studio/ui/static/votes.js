// The arena: buttons that wait until both clips are heard, and a leaderboard that keeps up while it is on screen.
studio.battle = (element, trigger, watch) => {
  studio.view(element, trigger, watch);
  watch("value", () => dispatchEvent(new Event("studio-battle")));

  function wasHeard({ audio: { played, duration } }) {
    const SLACK_SECONDS = 0.25;
    return played.length > 0 && played.start(0) < SLACK_SECONDS && played.end(0) > duration - SLACK_SECONDS;
  }

  setInterval(() => {
    const heardBoth = [...element.querySelectorAll("studio-player")].every(wasHeard);
    for (const button of element.querySelectorAll(".votes button")) button.disabled = !heardBoth;
  }, 200);
};

studio.leaderboard = (element, props, server) => {
  let latestRequest = 0; // an answer to an earlier one is dropped
  async function refresh() {
    if (document.hidden || !element.getClientRects().length) return;
    latestRequest += 1;
    const request = latestRequest;
    const html = await server.leaderboard({});
    if (html && request === latestRequest) props.value = html;
  }
  new IntersectionObserver(refresh).observe(element);
  addEventListener("studio-battle", refresh);
  document.addEventListener("visibilitychange", refresh);
  setInterval(refresh, 15_000);
};
