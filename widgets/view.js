// Bundled with Vega by view.py, which puts vegaEmbed in scope.

// Rows that are modified, not replaced, keep their SVG elements, which are slow to make and style.
function replaceRows(view, name, rows) {
  const old = view.data(name);
  if (old.length !== rows.length) return view.data(name, rows);
  const changes = view.changeset();
  rows.forEach((row, at) => {
    for (const field in row) if (row[field] !== old[at][field]) changes.modify(old[at], field, row[field]);
  });
  view.change(name, changes);
}

export default {
  render({ model, el }) {
    let embedded, spec;
    let queue = Promise.resolve();
    let waiting = false;

    async function draw() {
      waiting = false;
      const tables = structuredClone(model.get("tables"));
      if (embedded && spec === model.get("spec")) {
        for (const [name, rows] of Object.entries(tables)) replaceRows(embedded.view, name, rows);
        await embedded.view.resize().runAsync();
      } else {
        spec = model.get("spec");
        embedded?.finalize();
        embedded = undefined;
        embedded = await vegaEmbed(el, { ...structuredClone(spec), datasets: tables }, { renderer: "svg", actions: false });
      }
    }

    // One drawing at a time, and only of the newest data.
    function schedule() {
      if (waiting) return;
      waiting = true;
      queue = queue.then(draw).catch((error) => {
        embedded = undefined;
        el.textContent = `The chart could not be drawn: ${error.message}`;
      });
    }

    model.on("change:spec", schedule);
    model.on("change:tables", schedule);
    schedule();
    return () => {
      model.off("change:spec", schedule);
      model.off("change:tables", schedule);
      embedded?.finalize();
    };
  },
};
