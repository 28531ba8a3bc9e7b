// The pages of a test. Each is a function of the server's description, the player and a way to show another, and gives:
//   nodes   what is shown
//   answer  () => the answer, or a string that says what is still to be done; a last page has none
//   update  optional: follows the player
//   keys    optional: what each key does

import { box, choices, h, paragraph, plainButton, playButton, title } from "./elements.js";
import { lab, text } from "./setup.js";
import { trial } from "./trials.js";

const REDIRECT_MS = 3000;

function consent(view, _, show) {
  const agree = h("input", { type: "checkbox" });
  const decline = () => show({ page: "stopped", message: text("declined"), ...view.declined });
  return {
    nodes: [
      title(text("title")),
      paragraph("lead", `${text("duration", view)} ${text(view.headphones ? "needs_headphones" : "needs_quiet")}`),
      paragraph("consent", view.text),
      h("label", { className: "tick" }, agree, text("agree")),
    ],
    hint: view.declined.code && plainButton(text("decline"), decline),
    answer: () => (agree.checked ? {} : text("tick_to_begin")),
    button: text("begin"),
  };
}

function questionnaire(view) {
  const fields = view.questions.map((question, n) => {
    if (question.choices.length) {
      const { node, chosen } = choices(`question-${n}`, question.choices, question.text);
      return { node, value: () => question.choices[chosen()] ?? "" };
    }
    const input = h("input", { type: "text", maxLength: view.max_text });
    return { node: h("label", { className: "field" }, question.text, input), value: () => input.value.trim() };
  });
  return {
    nodes: [title(text("about_you")), ...fields.map((field) => field.node)],
    answer() {
      const texts = fields.map((field) => field.value());
      return texts.every((typed, n) => typed || view.questions[n].optional) ? { texts } : text("answer_questions");
    },
  };
}

function level(_, player) {
  const { node, update } = playButton(player, 0, text("play"));
  return {
    nodes: [
      title(text("volume_title")),
      paragraph("", text("volume")),
      box("plays", node),
    ],
    answer: () => (player.heard(0) ? {} : text("hear_clip")),
    update,
  };
}

function headphones(view, player) {
  const { node, update } = playButton(player, 0, text("play"));
  const counts = Array.from({ length: view.most + 1 }, (_, n) => `${n}`);
  const ears = ["left", "right"].map((ear) => choices(ear, counts, text(`${ear}_ear`)));
  return {
    nodes: [
      title(text("headphones_title")),
      view.attempt > 1 && paragraph("notice", text("headphones_again", view)),
      paragraph("", text("headphones")),
      box("plays", node),
      ...ears.map((ear) => ear.node),
    ],
    answer() {
      const scores = ears.map((ear) => ear.chosen());
      if (!player.heard(0)) return text("hear_clip");
      return scores.includes(-1) ? text("count_both") : { scores };
    },
    update,
  };
}

function comment(view) {
  const input = h("textarea", { rows: 4, maxLength: view.max_text });
  return {
    nodes: [title(text("comment_title")), h("label", { className: "field" }, text("comment"), input)],
    answer: () => ({ texts: [input.value.trim()] }),
    button: text("finish"),
  };
}

/** A last page. It leaves by itself only if the sitting is `over`: someone who was stopped may need to read on. */
function ending(view, heading, message, { over }) {
  const back = !lab && view.redirect;
  if (back && over) setTimeout(() => location.assign(back), REDIRECT_MS);
  const nodes = [title(heading), paragraph("", message)];
  if (view.code) nodes.push(paragraph("", text("your_code")), paragraph("code", view.code));
  if (back) {
    const link = h("a", { href: back, target: "_top" }, text("go_back"));
    nodes.push(paragraph("", over ? `${text("redirecting")} ` : "", link));
  } else if (!lab) {
    nodes.push(paragraph("", text("close_page")));
  }
  return { nodes };
}

const done = (view) => ending(view, text("thanks"), text("finished"), { over: true });
const failed = (view) => ending(view, text("failed_title"), text("failed"), { over: true });
const stopped = (view) => ending(view, text("title"), view.message, { over: false });

export const PAGES = { consent, questionnaire, level, headphones, trial, comment, done, failed, stopped };
