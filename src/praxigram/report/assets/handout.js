// Prints one operator's page, or all of them on a sheet each, without the rest of the report.
(() => {
  const PAGE = ":is(#operator, #handout) .panel";
  // The things to practise are the cards that follow a heading.
  const STYLE = `
    [data-kind="handout"] { display: flex; flex-wrap: wrap; gap: 0.7rem; margin: 0 0 1rem; }
    #operator .panel { padding: 0 1.5rem 0.5rem; border: 1px solid var(--rule); border-top: 3px solid var(--accent); }
    ${PAGE} > h3 { margin-top: 1.2rem; }
    ${PAGE} > h3:first-child { font: 1.9rem/1.2 var(--serif); }
    ${PAGE} > .cards { grid-template-columns: repeat(auto-fill, minmax(min(25rem, 100%), 1fr)); gap: 1rem 2.5rem; }
    ${PAGE} > h3 + .cards { grid-template-columns: repeat(auto-fit, minmax(min(17rem, 100%), 1fr)); gap: 1rem; margin: 0.6rem 0; }
    ${PAGE} > h3 + .cards article { padding: 0.7rem 0.9rem 0.3rem; border: 0; border-left: 4px solid #a33400; background: #faf6f2; }
    ${PAGE} article figure { display: block; }
    ${PAGE} article .chart { max-width: 25rem; }
    ${PAGE} article figcaption { max-width: none; margin-bottom: 0; }
    ${PAGE} article .table-head:not(:has(input)) { display: none; }
    ${PAGE} article td:not(.n) { min-width: 0; white-space: normal; overflow-wrap: break-word; }
    ${PAGE} article td:first-child:not(.long) { white-space: nowrap; }
    ${PAGE} article td.long:not(.n) { overflow-wrap: anywhere; }
    #handout { display: none; }
    @media screen and (max-width: 40rem) { #operator .panel { padding: 0; border-width: 3px 0 1px; } }
    @media print {
      [data-kind="handout"], body:has(#handout) > :not(#handout) { display: none; }
      #operator .panel { padding: 0; border: 0; }
      #handout { display: block; zoom: 0.88; }
      #handout .panel + .panel { break-before: page; }
      #handout .banner { max-width: none; margin: 0.5rem 0 0; }
      ${PAGE} article .chart { max-width: 21rem; }
      ${PAGE} > .cards, ${PAGE} > .table { margin-block: 0.7rem; }
    }`;
  document.head.append(element("style", { textContent: STYLE }));

  function printPages(templates) {
    document.getElementById("handout")?.remove();
    const sheets = element("div", { id: "handout" });
    // A sheet leaves the report behind, so it takes along the warning that the data is simulated.
    const banner = document.querySelector("#findings .banner");
    for (const template of templates) {
      const sheet = element("div", { className: "panel" });
      sheet.append(template.content.cloneNode(true), banner?.cloneNode(true) ?? "");
      sheets.append(sheet);
    }
    document.body.append(sheets);
    addEventListener("afterprint", () => sheets.remove(), { once: true });
    print();
  }

  for (const widget of document.querySelectorAll('.widget[data-kind="handout"]')) {
    const picker = document.getElementById(JSON.parse(widget.firstElementChild.textContent).picker);
    const templates = [...picker.querySelectorAll("template")];
    const select = picker.querySelector("select");
    const button = (textContent, chosen) => {
      const onclick = () => printPages(chosen());
      widget.append(element("button", { type: "button", className: "button", textContent, onclick }));
    };
    button("Print this page", () => [templates[select.selectedIndex]]);
    if (templates.length > 1) button(`Print all ${templates.length} pages`, () => templates);
  }
})();
