// The parts that pages are made of.

/** Makes an element. Children that are strings become text, never markup, and false or empty ones are left out. */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const title = (words) => h("h1", { dir: "auto" }, words);
export const paragraph = (className, ...children) => h("p", { className, dir: "auto" }, ...children);
export const box = (className, ...children) => h("div", { className }, ...children);
export const plainButton = (label, onclick) => h("button", { className: "plain", type: "button", onclick }, label);

export function playButton(player, index, label) {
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

export function choices(name, labels, legend, numbered = false) {
  const inputs = labels.map(() => h("input", { type: "radio", name }));
  const option = (label, n) => h("label", {}, inputs[n], numbered && h("b", {}, `${n + 1}`), h("span", {}, label));
  const className = numbered ? `scale of-${labels.length}` : "choices";
  const node = h("fieldset", { className }, h("legend", {}, legend), box("options", ...labels.map(option)));
  return { node, inputs, chosen: () => inputs.findIndex((input) => input.checked) };
}
