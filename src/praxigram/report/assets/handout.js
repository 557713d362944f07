// Prints or saves one operator's page, or prints all of them on a sheet each.
(() => {
  const picker = document.getElementById("operator");
  const templates = [...picker.querySelectorAll(":scope > template")];
  const banner = document.querySelector("header .banner");

  // Whole pages, drawn out of sight. Each takes along the warning that the data is simulated.
  async function drawSheets(chosen) {
    document.getElementById("handout")?.remove();
    const sheets = element("div", { id: "handout", className: "sheet", inert: true });
    for (const template of chosen) {
      sheets.append(element("div", { className: "panel" }, template.content.cloneNode(true), banner?.cloneNode(true) ?? ""));
    }
    document.body.append(sheets);
    sheets.querySelectorAll("details").forEach((details) => (details.open = true));
    await drawCharts(sheets);
    return sheets;
  }

  async function printAll() {
    const sheets = await drawSheets(templates);
    const title = document.title;
    document.title = reportTitle;
    addEventListener("afterprint", () => (sheets.remove(), (document.title = title)), { once: true });
    print();
  }

  // The saved page is built from that operator's template alone, and has no script.
  async function save() {
    const select = picker.querySelector("select");
    const sheets = await drawSheets([templates[select.selectedIndex]]);
    sheets.remove();
    sheets.querySelectorAll(".save, script").forEach((part) => part.remove());
    const page = document.implementation.createHTMLDocument(select.value);
    const policy = element("meta", { httpEquiv: "Content-Security-Policy", content: "default-src 'none'; style-src 'unsafe-inline'; img-src data:" });
    const kept = [...document.querySelectorAll("meta[charset], meta[name=viewport], #styles")];
    page.head.prepend(...kept.map((part) => part.cloneNode(true)), policy);
    page.documentElement.lang = document.documentElement.lang;
    page.body.append(element("main", { className: "sheet" }, ...sheets.children));
    download(select.value, "html", `<!doctype html>\n${page.documentElement.outerHTML}`, "text/html");
  }

  document.querySelector('.widget[data-kind="handout"]').append(
    button("Print this page", () => print()),
    button("Save this page", save),
    templates.length > 1 ? button(`Print all ${templates.length} pages`, printAll) : "",
  );
})();
