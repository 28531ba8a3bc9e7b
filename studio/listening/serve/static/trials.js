// The pages on which clips are rated.

import { box, choices, h, paragraph, playButton, title } from "./elements.js";
import { text } from "./setup.js";

/** What every trial has: its place in the test, the question, and a play button with a key for each clip. */
function trialParts(view, player) {
  const first = view.reference ? 1 : 0; // the index of the first clip that is rated
  const letter = (n) => String.fromCharCode("A".charCodeAt(0) + n - first);
  const name = (n) => {
    if (n < first) return text("reference");
    if (player.clips.length - first > 1) return letter(n);
    return text(view.reference ? "sample" : "play");
  };
  const key = (n) => (n < first ? "r" : letter(n).toLowerCase());
  const plays = player.clips.map((_, n) => playButton(player, n, name(n)));
  const keys = Object.fromEntries(plays.map((_, n) => [key(n), () => player.toggle(n)]));
  const letters = Object.keys(keys).join(", ").toUpperCase();
  const place = text(view.practice ? "practice" : "trial", view);
  let note = "";
  if (view.practice) note = text("practice_note");
  else if (view.trial === 1) note = text("test_starts");
  const bar = h("progress", { max: view.trials, value: view.trial - 1, ariaLabel: place });
  const nodes = [box("place", h("b", {}, place), note && h("span", {}, note), bar), title(view.question)];
  if (view.practice) nodes.push(paragraph("lead", text("obey")));
  const unheard = () => [...plays.keys()].filter((n) => !player.heard(n));
  return { first, name, plays, keys, letters, nodes, unheard };
}

function scaleTrial(view, player) {
  const { plays, keys, letters, nodes, unheard } = trialParts(view, player);
  const scale = choices("score", view.labels, text("your_answer"), true);
  scale.inputs.forEach((input, n) => (keys[n + 1] = () => input.click()));
  return {
    nodes: [...nodes, box("plays", ...plays.map((play) => play.node)), scale.node],
    hint: paragraph("keys", text("keys_scale", { letters, last: view.labels.length })),
    answer() {
      if (unheard().length) return text(plays.length > 1 ? "hear_both" : "hear_clip");
      return scale.chosen() < 0 ? text("choose_answer") : { scores: [view.lowest + scale.chosen()] };
    },
    update() {
      plays.forEach((play) => play.update());
      scale.node.disabled = unheard().length > 0;
    },
    keys,
  };
}

// The listener's choices of how to play, which last from trial to trial.
const playback = { loop: false, keepPlace: false };

function sliderTrial(view, player) {
  const { first, name, plays, keys, letters, nodes, unheard } = trialParts(view, player);
  const rows = plays.slice(first).map((play, n) => {
    const input = h("input", { type: "range", min: 0, max: 100, value: 50, ariaLabel: text("rating_of", { clip: name(n + first) }) });
    const row = { input, rated: false, output: h("output", {}, "–") };
    // A click that leaves the slider where it is counts too, or nobody could answer 50.
    input.oninput = input.onclick = () => {
      row.rated = true;
      row.output.value = input.value;
      row.node.classList.add("rated");
    };
    row.node = box("row", play.node, input, row.output);
    return row;
  });
  // The keys move the slider of the clip that was played last.
  const move = (step) => {
    const input = rows[player.last - first]?.input;
    if (player.last === null || !input) return;
    input.value = input.valueAsNumber + step;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const steps = { arrowleft: -1, arrowright: 1, arrowdown: -10, arrowup: 10, home: -100, end: 100 };
  for (const [key, step] of Object.entries(steps)) keys[key] = () => move(step);
  const option = (setting, label) => {
    const onchange = (event) => {
      playback[setting] = event.target.checked;
      player[setting] = event.target.checked;
    };
    return h("label", { className: "tick" }, h("input", { type: "checkbox", checked: playback[setting], onchange }), label);
  };
  Object.assign(player, playback);
  return {
    nodes: [
      ...nodes,
      first && box("plays", plays[0].node),
      box("sliders", box("bands", ...view.labels.map((label) => h("span", {}, label))), ...rows.map((row) => row.node)),
      box("playback", option("loop", text("loop")), option("keepPlace", text("keep_place"))),
    ],
    hint: paragraph("keys", text("keys_sliders", { letters })),
    answer() {
      if (player.last === null) return text("play_first");
      if (unheard().length) return text("still_to_hear", { clips: unheard().map(name).join(", ") });
      const unrated = rows.flatMap((row, n) => (row.rated ? [] : name(n + first)));
      if (unrated.length) return text("still_to_rate", { clips: unrated.join(", ") });
      return { scores: rows.map((row) => row.input.valueAsNumber) };
    },
    update() {
      plays.forEach((play) => play.update());
      rows.forEach((row, n) => (row.input.disabled = player.last !== n + first));
    },
    keys,
  };
}

// Under the names that layouts.py gives them.
const LAYOUTS = { single: scaleTrial, pair: scaleTrial, sliders: sliderTrial };

export const trial = (view, player) => LAYOUTS[view.layout](view, player);
