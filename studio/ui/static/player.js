// <studio-player>: plays `src`, and makes whatever it wraps (a spectrogram `axis` seconds wide) its seek bar.
// Words in its `words` slot light up as they are said, and a click on one plays from it.
// While a long take is being spoken, `src` grows under one `take`. The longer file is picked up where the shorter one
// ends, which is a pause between sentences.
(() => {
  const icon = (name, path) => `<svg class="${name}" viewBox="0 0 24 24" aria-hidden="true"><path d="${path}"/></svg>`;
  const SHADOW = `<style>
    :host { display: block; }
    .stage { position: relative; }
    .head { position: absolute; top: 0; bottom: 18px; width: 2px; background: #fff; box-shadow: 0 0 3px #000; }
    input { position: absolute; inset: 0; width: 100%; height: 100%; margin: 0; opacity: 0; cursor: pointer;
            appearance: none; touch-action: pan-y; }
    input::-webkit-slider-thumb { appearance: none; width: 1px; height: 120px; }
    .stage:has(:focus-visible), :focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
    .bar { display: flex; align-items: center; flex-wrap: wrap; gap: 0 10px; margin-top: 4px; }
    button, a { display: flex; align-items: center; justify-content: center; flex: none; width: 40px; height: 40px;
                padding: 0; border: 0; border-radius: 20px; cursor: pointer; font: inherit; }
    button { background: var(--primary-600); color: #fff; }
    button:hover { background: var(--primary-500); }
    a { width: auto; gap: 2px; padding: 0 7px; font-size: 12px; text-decoration: none;
        color: var(--body-text-color-subdued); }
    .downloads { display: flex; margin-left: auto; }
    a:hover { background: var(--color-accent-soft); color: var(--accent); }
    svg { width: 20px; height: 20px; fill: currentColor; }
    .time { font-size: 13px; font-variant-numeric: tabular-nums; color: var(--body-text-color-subdued); }
    .pause, .playing .play { display: none; }
    :host([growing]) .downloads, :host([download=""]) .downloads { display: none; }
    :host([compact]) :is(.stage, .time, .downloads) { display: none; }
    :host(:not([compact])) .name { display: none; }
    .playing .pause { display: block; }
    :host([compact]) .bar { margin: 0; }
    :host([compact]) button { width: auto; height: 32px; gap: 2px; padding: 0 12px 0 6px; font-size: 13px;
                              background: var(--color-accent-soft); color: var(--accent); }
  </style>
  <audio></audio>
  <div class="stage"><slot></slot><div class="head" hidden></div><input type="range" min="0" step="any"></div>
  <div class="bar">
    <button>
      ${icon("play", "M8 5v14l11-7z")}
      ${icon("pause", "M6 5h4v14H6zM14 5h4v14h-4z")}
      <span class="name"></span>
    </button>
    <span class="time"></span>
    <span class="downloads">
      <a class="wav" title="Download as WAV" download>
        ${icon("", "M11 4h2v8l3-3 1.4 1.4L12 16l-5.4-5.6L8 9l3 3zM5 18h14v2H5z")}WAV
      </a>
      <a class="mp3" title="Download as MP3" download>MP3</a>
    </span>
  </div>
  <slot name="words"></slot>`;

  const SHORT_SECONDS = 20; // a shorter take starts over when another has cut in; a longer one keeps its place
  let sounding = null; // only one player sounds at a time

  // As in 1:05.3.
  function clock(seconds) {
    const minutes = Math.floor(seconds / 60);
    const tenths = Math.floor((seconds % 60) * 10);
    return `${minutes}:${(tenths / 10).toFixed(1).padStart(4, "0")}`;
  }

  // The players of a board that are heard one after another.
  function inLine(board) {
    return [...(board?.querySelectorAll("studio-player:not([aside])") ?? [])];
  }

  class StudioPlayer extends HTMLElement {
    static observedAttributes = ["take", "src", "seconds", "axis", "growing", "label", "download", "mp3"];

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).innerHTML = SHADOW;
      this.audio = this.find("audio");
      this.waiting = false; // at the end of a file, for a longer one
      this.line = []; // the players that follow this one under Play all
      this.find("button").onclick = () => (this.playing ? this.pause() : this.play());
      this.find("input").oninput = (event) => this.seek(Number(event.target.value));
      this.onclick = ({ target }) => {
        if (target.dataset.start) this.seek(Number(target.dataset.start));
      };
      this.audio.onplay = () => this.follow();
      this.audio.onpause = () => this.draw();
      this.audio.ontimeupdate = () => this.draw();
      this.audio.onended = () => {
        this.waiting = true;
        this.carryOn();
      };
      this.audio.onerror = () => {
        this.pause();
        this.find(".time").textContent = "Not loaded. Press Play, or make it again.";
      };
    }

    find(selector) {
      return this.shadowRoot.querySelector(selector);
    }

    get playing() {
      return !this.audio.paused || this.waiting;
    }

    attributeChangedCallback() {
      queueMicrotask(() => this.refresh()); // attributes change one by one
    }

    disconnectedCallback() {
      this.pause();
    }

    refresh() {
      if (!this.isConnected) return;
      const label = this.getAttribute("label");
      this.find(".name").textContent = label;
      this.find("input").max = this.getAttribute("axis");
      this.find("input").ariaLabel = `Position in ${label}`;
      Object.assign(this.find(".wav"), { href: this.getAttribute("download"), ariaLabel: `Download ${label} as WAV` });
      Object.assign(this.find(".mp3"), { href: this.getAttribute("mp3"), ariaLabel: `MP3 of ${label}` });
      if (this.take !== this.getAttribute("take")) this.changeTake();
      else if (this.waiting) this.carryOn();
      else if (this.audio.paused && this.stale) this.load(this.audio.currentTime);
      this.draw();
    }

    changeTake() {
      this.take = this.getAttribute("take");
      this.pause();
      this.audio.preload = this.hasAttribute("compact") ? "none" : "auto";
      this.load(0);
      const { memory } = studio;
      if (this.hasAttribute("autoplay") && !memory.played.includes(this.take)) {
        memory.played = [this.take, ...memory.played.slice(0, 40)]; // so that a reload does not play it again
        this.play(inLine(this.closest("[data-in-turn]")).slice(1));
      }
    }

    // Whether the take has grown since its file was loaded.
    get stale() {
      return this.audio.getAttribute("src") !== this.getAttribute("src");
    }

    load(position) {
      this.audio.src = this.getAttribute("src");
      this.audio.currentTime = position;
    }

    // At the end of the file: go on into a longer one, wait for it, or hand over to the next player in line.
    carryOn() {
      if (this.stale) {
        this.load(this.audio.duration);
        this.play(this.line);
      } else if (!this.hasAttribute("growing")) {
        const [next, ...rest] = this.line;
        this.pause();
        this.audio.currentTime = 0;
        next?.play(rest);
      }
    }

    play(line = []) {
      if (sounding && sounding !== this) {
        sounding.pause();
        if (sounding.audio.duration < SHORT_SECONDS) sounding.audio.currentTime = 0;
      }
      sounding = this;
      if (this.audio.error) this.load(this.audio.currentTime); // the connection may have dropped
      this.line = line;
      this.waiting = false;
      this.audio.play().catch(() => this.draw()); // a browser may refuse to start without a click
    }

    pause() {
      this.waiting = false;
      this.audio.pause();
      this.draw();
    }

    seek(seconds) {
      if (this.stale) this.load(0);
      this.audio.currentTime = Math.min(seconds, Number(this.getAttribute("seconds")));
      this.play();
    }

    follow() {
      if (!this.offsetParent) this.pause(); // its tab was left, and nothing in view could stop it
      this.draw();
      clearTimeout(this.timer);
      // Not at the screen's own rate: the browser may share its processor with models that are still speaking.
      if (!this.audio.paused) this.timer = setTimeout(() => this.follow(), 50);
    }

    draw() {
      const now = this.audio.currentTime;
      const { playing } = this;
      this.find("button").classList.toggle("playing", playing);
      this.find("button").ariaLabel = `${playing ? "Pause" : "Play"} ${this.getAttribute("label")}`;
      this.find("input").value = now;
      this.find(".head").hidden = now === 0;
      this.find(".head").style.left = `${(100 * now) / this.getAttribute("axis")}%`;
      this.markWord(playing || now > 0 ? now : -1);
      if (!this.audio.error) this.find(".time").textContent = `${clock(now)} / ${clock(this.getAttribute("seconds"))}`;
    }

    markWord(now) {
      const words = this.querySelector(".said");
      if (!words) return;
      const word = [...words.children].findLast((each) => Number(each.dataset.start) <= now + 0.001);
      if (word?.classList.contains("now")) return;
      words.querySelector(".now")?.removeAttribute("class");
      if (!word) return;
      word.className = "now";
      const top = word.offsetTop - words.scrollTop;
      const inView = top >= 0 && top + word.offsetHeight <= words.clientHeight;
      if (!inView) words.scrollTop = word.offsetTop;
    }
  }
  customElements.define("studio-player", StudioPlayer);

  document.addEventListener("click", (event) => {
    const board = event.target.closest("[data-play-all]")?.closest(".board");
    if (!board) return;
    const [first, ...rest] = inLine(board);
    for (const player of [first, ...rest]) player.audio.currentTime = 0;
    first.play(rest);
  });
})();
