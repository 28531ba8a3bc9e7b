// The pages of a test. Each is a function of the server's description, and gives:
//   nodes   what is shown
//   answer  () => the answer, or a string that says what is still to be done
//   update  optional: follows the player
//   keys    optional: what each key does

/** Children that are strings become text, never markup. */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const title = (text) => h("h1", {}, text);
const hint = (text) => h("p", { className: "keys" }, text);
const box = (className, ...children) => h("div", { className }, ...children);

function playButton(player, index, label) {
  const bar = h("span", { className: "bar" });
  const node = h("button", { className: "play", type: "button", onclick: () => player.toggle(index) }, label, bar);
  const update = () => {
    const playing = player.playing === index;
    node.setAttribute("aria-pressed", playing);
    node.classList.toggle("heard", player.heard(index));
    bar.style.width = `${playing ? (100 * player.position) / player.clips[index].seconds : 0}%`;
  };
  return { node, update };
}

function choices(name, labels, legend, numbered = false) {
  const inputs = labels.map(() => h("input", { type: "radio", name }));
  const option = (label, n) => h("label", {}, inputs[n], numbered && h("b", {}, `${n + 1}`), h("span", {}, label));
  const className = numbered ? `scale of-${labels.length}` : "choices";
  const node = h("fieldset", { className }, h("legend", {}, legend), box("options", ...labels.map(option)));
  return { node, inputs, chosen: () => inputs.findIndex((input) => input.checked) };
}

function consent(view) {
  const agree = h("input", { type: "checkbox" });
  const needs = view.headphones ? "You need headphones and a quiet place." : "You need a quiet place.";
  const length = `${view.minutes} minute${view.minutes === 1 ? "" : "s"}`;
  return {
    nodes: [
      title("Listening test"),
      h("p", { className: "lead" }, `It takes about ${length}. ${needs}`),
      h("p", { className: "consent" }, view.text),
      h("label", { className: "tick" }, agree, "I have read this, and agree to take part."),
    ],
    answer: () => (agree.checked ? {} : "Tick the box to begin."),
    button: "Begin",
  };
}

function questionnaire(view) {
  const fields = view.questions.map((question, n) => {
    const text = question.optional && !question.text.endsWith("(optional)") ? `${question.text} (optional)` : question.text;
    if (question.choices.length) {
      const { node, chosen } = choices(`question-${n}`, question.choices, text);
      return { node, value: () => question.choices[chosen()] ?? "" };
    }
    const input = h("input", { type: "text", maxLength: view.max_text });
    return { node: h("label", { className: "field" }, text, input), value: () => input.value.trim() };
  });
  return {
    nodes: [title("About you"), ...fields.map((field) => field.node)],
    answer() {
      const texts = fields.map((field) => field.value());
      return texts.every((text, n) => text || view.questions[n].optional) ? { texts } : "Answer the questions above.";
    },
  };
}

function level(_, player) {
  const { node, update } = playButton(player, 0, "Play");
  return {
    nodes: [
      title("Set your volume"),
      h("p", {}, "Play this clip, and set your device to a comfortable volume. Leave it there for the whole test."),
      box("plays", node),
    ],
    answer: () => (player.heard(0) ? {} : "Listen to the clip to its end."),
    update,
  };
}

function headphones(view, player) {
  const { node, update } = playButton(player, 0, "Play");
  const counts = Array.from({ length: view.most + 1 }, (_, n) => `${n}`);
  const ears = ["left", "right"].map((ear) => choices(ear, counts, `Beeps in your ${ear} ear`));
  const again = `That was not right. Check that your headphones are on the right way round. This is try ${view.attempt} of ${view.attempts}.`;
  return {
    nodes: [
      title("Headphone check"),
      view.attempt > 1 && h("p", { className: "notice" }, again),
      h("p", {}, "Count the beeps in each ear. You can play them as often as you like."),
      box("plays", node),
      ...ears.map((ear) => ear.node),
    ],
    answer() {
      const scores = ears.map((ear) => ear.chosen());
      if (!player.heard(0)) return "Listen to the clip to its end.";
      return scores.includes(-1) ? "Give a number for each ear." : { scores };
    },
    update,
  };
}

/** What every trial has: its place in the test, the question, and a play button with a key for each clip. */
function trialParts(view, player) {
  const first = view.reference ? 1 : 0;
  const letter = (n) => String.fromCharCode(65 + n - first);
  const name = (n) => (n < first ? "Reference" : view.layout !== "single" ? letter(n) : first ? "Sample" : "Play");
  const plays = player.clips.map((_, n) => playButton(player, n, name(n)));
  const keys = Object.fromEntries(plays.map((_, n) => [n < first ? "r" : letter(n).toLowerCase(), () => player.toggle(n)]));
  const place = `${view.practice ? "Practice" : "Trial"} ${view.trial} of ${view.trials}`;
  const note = view.practice ? "These answers do not count." : view.trial === 1 && "The test starts here.";
  const bar = h("progress", { max: view.trials, value: view.trial - 1, ariaLabel: place });
  const nodes = [box("place", h("b", {}, place), note && h("span", {}, note), bar), title(view.question)];
  if (view.practice) nodes.push(h("p", { className: "lead" }, "If a clip ever tells you what to answer, do as it says."));
  return { first, name, plays, keys, nodes, unheard: () => plays.map((_, n) => n).filter((n) => !player.heard(n)) };
}

function scaleTrial(view, player) {
  const { first, plays, keys, nodes, unheard } = trialParts(view, player);
  const scale = choices("score", view.labels, "Your answer", true);
  scale.inputs.forEach((input, n) => (keys[n + 1] = () => input.click()));
  const playKeys = view.layout === "pair" ? "A and B play" : first ? "R plays the reference, A the sample" : "A plays";
  return {
    nodes: [...nodes, box("plays", ...plays.map((play) => play.node)), scale.node],
    hint: hint(`Keys: ${playKeys} · 1 to ${view.labels.length} answer · Enter goes on`),
    answer() {
      if (unheard().length) return `Listen to ${plays.length > 1 ? "both clips to their" : "the clip to its"} end.`;
      return scale.chosen() < 0 ? "Choose an answer." : { scores: [view.lowest + scale.chosen()] };
    },
    update() {
      plays.forEach((play) => play.update());
      scale.node.disabled = unheard().length > 0;
    },
    keys,
  };
}

// They last from trial to trial.
const playback = { loop: false, keepPlace: false };

function sliderTrial(view, player) {
  const { first, name, plays, keys, nodes, unheard } = trialParts(view, player);
  const rows = plays.slice(first).map((play, n) => {
    const input = h("input", { type: "range", min: 0, max: 100, value: 50, ariaLabel: `Rating of ${name(n + first)}` });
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
  const move = (to) => () => {
    const input = rows[player.last - first]?.input;
    if (player.last === null || !input) return;
    input.value = to(input.valueAsNumber);
    input.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const steps = { arrowleft: -1, arrowright: 1, arrowdown: -10, arrowup: 10, home: -100, end: 100 };
  for (const [key, step] of Object.entries(steps)) keys[key] = move((value) => value + step);
  const option = (setting, label) => {
    const onchange = (event) => (player[setting] = playback[setting] = event.target.checked);
    return h("label", { className: "tick" }, h("input", { type: "checkbox", checked: playback[setting], onchange }), label);
  };
  Object.assign(player, playback);
  const playKeys = `${first ? "R and " : ""}A to ${name(plays.length - 1)} play`;
  return {
    nodes: [
      ...nodes,
      first && box("plays", plays[0].node),
      box("sliders", box("bands", ...view.labels.map((label) => h("span", {}, label))), ...rows.map((row) => row.node)),
      box("playback", option("loop", "Loop"), option("keepPlace", "Keep the place when switching")),
    ],
    hint: hint(`Keys: ${playKeys} · ← → move by 1, ↑ ↓ by 10 · Enter goes on`),
    answer() {
      if (player.last === null) return "Play a sample to move its slider.";
      if (unheard().length) return `Still to hear: ${unheard().map(name).join(", ")}.`;
      const unrated = rows.flatMap((row, n) => (row.rated ? [] : name(n + first)));
      return unrated.length ? `Still to rate: ${unrated.join(", ")}.` : { scores: rows.map((row) => row.input.valueAsNumber) };
    },
    update() {
      plays.forEach((play) => play.update());
      rows.forEach((row, n) => (row.input.disabled = player.last !== n + first));
    },
    keys,
  };
}

function comment(view) {
  const input = h("textarea", { rows: 4, maxLength: view.max_text });
  return {
    nodes: [title("That was the last trial"), h("label", { className: "field" }, "Any comments? (optional)", input)],
    answer: () => ({ texts: [input.value.trim()] }),
    button: "Finish",
  };
}

const REDIRECT_MS = 3000;

function done(view) {
  if (view.redirect) setTimeout(() => location.assign(view.redirect), REDIRECT_MS);
  return {
    nodes: [
      title("Thank you"),
      h("p", {}, "You have finished. Your completion code is"),
      h("p", { className: "code" }, view.code),
      view.redirect
        ? h("p", {}, "You will be taken back in a moment. ", h("a", { href: view.redirect, target: "_top" }, "Go now"))
        : h("p", {}, "You can close this page."),
    ],
  };
}

const failed = () => ({
  nodes: [
    title("This test needs both ears"),
    h("p", {}, "The headphone check did not pass, so the test ends here. Thank you for trying."),
  ],
});

const trial = (view, player) => (view.layout === "sliders" ? sliderTrial : scaleTrial)(view, player);

export const PAGES = { consent, questionnaire, level, headphones, trial, comment, done, failed };
