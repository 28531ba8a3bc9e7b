// The browser's half of pages/compare/cast.py.
studio.cast = (() => {
  let changes = []; // each a name and its voice, until they are read into the field

  return {
    attach(element, trigger, watch) {
      element.addEventListener("change", ({ target }) => {
        changes.push([target.name, target.value]);
        trigger("input");
      });
      // Gradio reuses the lists when it draws them again, and a list that was touched ignores `selected`.
      function showChosen() {
        for (const list of element.querySelectorAll("select")) list.value = list.dataset.chosen;
      }
      watch("value", showChosen);
      showChosen();
    },
    // Each line as far as its first colon, and each voice tag.
    labels(text) {
      const openings = text.match(/^[^:：\n]*(?:：|:[*_]*(?: |$))/gm) ?? [];
      const tags = text.match(/<voice\s[^<>]*>/gi) ?? [];
      return [...new Set([...openings, ...tags])].join("\n");
    },
    read(chosen) {
      const cast = new Map(Object.entries(JSON.parse(chosen || "{}")));
      for (const [name, voice] of changes) {
        cast.delete(name); // of two spellings of one name, the later counts
        cast.set(name, voice);
      }
      changes = [];
      return JSON.stringify(Object.fromEntries(cast));
    },
  };
})();
