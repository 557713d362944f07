// The snapshots of the touches, each to be rejected, accepted or renamed, and the file that says so.
(() => {
  const STYLE = `
    .touches .bar { display: flex; flex-wrap: wrap; gap: 0.7rem; align-items: baseline; }
    .touches select { min-width: 0; max-width: min(24rem, 70vw); }
    .touches .gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(9rem, 1fr)); gap: 1rem; margin: 0.6rem 0 1.2rem; }
    .touches figure { margin: 0; min-width: 0; }
    .touches figure div { position: relative; }
    .touches figure div::after { content: ""; position: absolute; inset: 0; margin: auto; width: 1rem; height: 1rem; border: 2px solid #fff; border-radius: 50%; outline: 1px solid #000; }
    .touches img { display: block; width: 100%; }
    .touches figure:not(:has(:checked)) img { filter: grayscale(0.7); opacity: 0.75; }
    .touches figure label { display: flex; gap: 0.4rem; align-items: center; min-height: 1.9rem; }
    .touches [type="text"] { box-sizing: border-box; width: 100%; }`;

  const root = document.querySelector('.widget[data-kind="touches"]');
  const { touches } = JSON.parse(root.firstElementChild.textContent);
  const status = element("span", { role: "status" });
  const panel = element("div", {});
  const corrected = () => touches.filter((touch) => touch.keep !== null || touch.name);
  let unsaved = false;

  function changed(isUnsaved) {
    const count = corrected().length;
    unsaved = isUnsaved;
    status.textContent = count ? `${counted(count)} corrected${unsaved ? ", not yet saved" : ""}` : "";
  }

  function card(touch) {
    const when = `${touch.start.toFixed(1)} s`;
    const which = `${touch.hand === "hand" ? "" : `${touch.hand} hand, `}${when}`;
    const keep = element("input", { type: "checkbox", checked: touch.keep ?? touch.kept });
    const name = element("input", { type: "text", value: touch.name ?? "", placeholder: touch.step ?? "name", ariaLabel: `Step name: ${which}` });
    const said = touch.keep;
    keep.onchange = () => {
      touch.keep = keep.checked === touch.kept && said === null && !touch.name ? null : keep.checked;
      changed(true);
    };
    name.oninput = () => {
      touch.name = name.value.trim() || null;
      // To name a doubtful touch is to accept it.
      if (touch.name && touch.keep === null && !keep.checked) touch.keep = keep.checked = true;
      changed(true);
    };
    const picture = element("img", { src: `data:image/jpeg;base64,${touch.jpeg}`, alt: `The touch: ${which}` });
    const caption = element("figcaption", {}, element("label", {}, keep, which), name, `Confidence ${touch.confidence.toFixed(2)}`);
    return element("figure", {}, element("div", {}, picture), caption);
  }

  const runs = new Map();
  for (const touch of touches.filter((one) => one.jpeg)) {
    if (!runs.has(touch.run)) runs.set(touch.run, []);
    runs.get(touch.run).push({ kept: touch.kept, card: card(touch) });
  }

  function show(run) {
    panel.replaceChildren();
    for (const [title, kept] of [["Steps", true], ["Left out of the steps", false]]) {
      const cards = runs.get(run).filter((one) => one.kept === kept).map((one) => one.card);
      if (cards.length) panel.append(element("h3", {}, `${title} (${counted(cards.length)})`), element("div", { className: "gallery" }, ...cards));
    }
  }

  function save() {
    const verdict = (keep) => (keep === null ? "" : keep ? "yes" : "no");
    const rows = corrected().map((touch) => [touch.run, touch.hand, String(touch.time), verdict(touch.keep), touch.name ?? ""]);
    download("corrections", "csv", asCsv({ heads: ["run", "hand", "time", "keep", "name"], numeric: [], rows }), "text/csv");
    changed(false);
  }

  const select = element("select", { onchange: () => show(select.value) }, ...[...runs.keys()].map((run) => new Option(run, run)));
  const bar = element("div", { className: "bar" }, element("label", {}, "Run ", select), button("Save the corrections", save), status);
  root.classList.add("touches");
  root.append(element("style", {}, STYLE), bar, panel);
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  show(select.value);
  changed(false);
})();
