"use strict";
// Filters the examples. Without this script the page is whole, only longer.
const filter = document.getElementById("filter");
if (filter) {
  const [query, outcome, count] = ["query", "outcome", "count"].map((id) =>
    document.getElementById(id),
  );
  const examples = [...document.querySelectorAll(".example")].map((element) => ({
    element,
    text: element.textContent.toLowerCase(),
  }));
  const apply = () => {
    const words = query.value.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const { element, text } of examples) {
      const fits =
        (!outcome.value || element.dataset.outcome === outcome.value) &&
        words.every((word) => text.includes(word));
      element.hidden = !fits;
      shown += fits;
    }
    count.textContent = `${shown} of ${examples.length} shown`;
  };
  filter.addEventListener("input", apply);
  filter.hidden = false;
  apply();
}
