// What the server put in the page: the study's words, and whether this is the owner's link for a lab.

const setup = JSON.parse(document.body.dataset.setup);

export const lab = setup.lab;

/** One of the study's texts, with its {placeholders} filled in. */
export const text = (name, values = {}) => setup.texts[name].replace(/\{(\w+)\}/g, (whole, key) => values[key] ?? whole);
