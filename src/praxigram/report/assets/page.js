function enhance(root) {
  enhanceTables(root);
  watchCharts(root);
}

function startPicker(picker) {
  const select = picker.querySelector("select");
  const panel = picker.querySelector(".panel");
  const templates = picker.querySelectorAll("template");
  function show() {
    panel.replaceChildren(templates[select.selectedIndex].content.cloneNode(true));
    enhance(panel);
  }
  select.addEventListener("change", show);
  for (const link of document.querySelectorAll(`a[href="#${picker.id}"][data-panel]`)) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      select.selectedIndex = Number(link.dataset.panel);
      show();
      select.focus({ preventScroll: true });
      picker.scrollIntoView();
    });
  }
  show();
}

function unfoldForPrint() {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
}

enhance(document);
document.querySelectorAll(".picker").forEach(startPicker);
addEventListener("beforeprint", unfoldForPrint);
