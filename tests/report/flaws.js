// Go to every view, open every fold, visit the panels of every picker, and list what a reader could not read.
async (mostPanels) => {
  const SMALLEST_TEXT = 9;
  const STRAY = /\b(?:None(?! (?:of|is|was|has|did))|nan|NaN|null|undefined|inf|Infinity)\b|\[object |<\w+ object|\b(?:np|pl)\.\w+\(|[[({]'\w/;
  const flaws = new Set();
  const tell = (where, flaw) => flaws.add(`#${where.closest("section[id], .view")?.id ?? ""}: ${flaw}`);
  const seen = (root, selector) => [...root.querySelectorAll(selector)].filter((one) => one.checkVisibility({ opacityProperty: true }));

  // The corners of a label's ink, which leaves out the blank above and below its letters.
  function corners(text) {
    const { x, y, width, height } = text.getBBox(), matrix = text.getScreenCTM();
    const blank = 0.2 * parseFloat(getComputedStyle(text).fontSize);
    const [left, right, top, foot] = [x + 0.3, x + width - 0.3, y + blank, y + height - blank];
    return [[left, top], [right, top], [right, foot], [left, foot]].map((at) => new DOMPoint(...at).matrixTransform(matrix));
  }

  const parted = (one, other) => one.some((from, at) => {
    const to = one[(at + 1) % 4];
    return other.every(({ x, y }) => (to.x - from.x) * (y - from.y) <= (to.y - from.y) * (x - from.x));
  });

  function inspectDrawing(svg) {
    const frame = svg.getBoundingClientRect();
    const labels = seen(svg, "text").filter((text) => text.textContent.trim()).map((text) => [text, corners(text)]);
    labels.forEach(([text, box], at) => {
      const { a, b } = text.getScreenCTM();
      const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
      if (size < SMALLEST_TEXT - 0.01) tell(svg, `text of ${size.toFixed(1)} px`);
      if (box.some(({ x, y }) => x < frame.left - 1 || x > frame.right + 1 || y < frame.top - 1 || y > frame.bottom + 1)) {
        tell(svg, `clipped "${text.textContent}"`);
      }
      for (const [other, around] of labels.slice(0, at)) {
        // A halo is the same words in the same place.
        const halo = other.textContent === text.textContent && Math.hypot(box[0].x - around[0].x, box[0].y - around[0].y) < 0.5;
        if (!halo && !parted(box, around) && !parted(around, box)) tell(svg, `"${text.textContent}" overprints "${other.textContent}"`);
      }
    });
  }

  async function inspect(root) {
    root.querySelectorAll("details").forEach((fold) => (fold.open = true));
    const charts = [...root.querySelectorAll(".chart")];
    for (const chart of charts) await drawChart(chart);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));  // Charts follow a new width.
    for (const chart of charts) {
      if (!chart.querySelector(".role-mark:not(.mark-text) > *")) tell(chart, `no marks in "${chart.ariaLabel}"`);
    }
    const words = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (words.nextNode()) {
      const { data, parentElement } = words.currentNode;
      if (!parentElement.closest("script, style, noscript") && STRAY.test(data)) tell(parentElement, `stray "${data.trim().slice(0, 120)}"`);
    }
    seen(root, "svg").forEach(inspectDrawing);
    if (document.documentElement.scrollWidth > innerWidth) tell(root, "the page scrolls sideways");
    // On a phone a table may scroll, and on a laptop only one of very many columns.
    for (const box of seen(root, innerWidth > 1000 ? ".chart, .scroll:not(.widest *)" : ".chart")) {
      const name = box.ariaLabel ?? [...box.querySelectorAll("th")].map((head) => head.textContent).join();
      if (box.scrollWidth > box.clientWidth + 1) tell(box, `"${name}" is cut off`);
    }
  }

  async function visitPanels(root) {
    for (const picker of root.querySelectorAll(".picker")) {
      const select = picker.querySelector("select"), panel = picker.querySelector(".panel");
      const step = Math.ceil(select.length / mostPanels);
      for (let at = select.length - 1; at > 0; at -= step) {
        select.selectedIndex = at;
        select.dispatchEvent(new Event("change"));
        await inspect(panel);
      }
      select.selectedIndex = 0;
      select.dispatchEvent(new Event("change"));
      for (const chart of panel.querySelectorAll(".chart")) await drawChart(chart);
    }
  }

  await loadRuns();
  for (const view of document.querySelectorAll(".view")) {
    location.hash = view.id;
    route();
    await new Promise((done) => setTimeout(done));
    await inspect(view);
    if (mostPanels) await visitPanels(view);
  }
  return [...flaws];
}
