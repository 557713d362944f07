// Saving charts and tables as files. A table is {title, note, heads, numeric, rows} of plain text.

function download(name, ending, content, type) {
  const stem = name.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80) || "praxigram";
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: `${stem.toLowerCase()}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A button that opens a short list of formats, given as {label: action}.
function saveMenu(what, formats) {
  const list = element("span", { hidden: true });
  const show = (open) => {
    list.hidden = !open;
    toggle.ariaExpanded = open;
  };
  const toggle = button("Save", () => show(list.hidden), "quiet");
  Object.assign(toggle, { ariaLabel: `Save: ${what}`, ariaExpanded: false });
  for (const [label, save] of Object.entries(formats)) {
    list.append(button(label, () => (show(false), toggle.focus(), save()), "quiet"));
  }
  const menu = element("span", { className: "save" }, toggle, list);
  // Safari gives a clicked button no focus, so the list must not close on the way down.
  menu.addEventListener("mousedown", (event) => (event.preventDefault(), toggle.focus()));
  menu.addEventListener("focusout", (event) => menu.contains(event.relatedTarget) || show(false));
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || list.hidden) return;
    event.preventDefault();
    show(false);
    toggle.focus();
  });
  return menu;
}

const oneLine = (text) => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

function asCsv({ heads, numeric, rows }) {
  const field = (text, isNumber) => {
    if (text === "–") return "";
    const plain = text.replaceAll(",", "").replaceAll("−", "-").replace(/ [▲▼★]$/, "");
    if (isNumber && /^[+-]?[\d.]+(e[+-]?\d+)?%?$/.test(plain)) return plain;
    // A spreadsheet would run such text as a formula.
    const safe = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
    return /[",\n\r]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  const lines = [heads.map((text) => field(text)), ...rows.map((row) => row.map((text, at) => field(text, numeric[at])))];
  // The byte-order mark tells Excel that this is UTF-8.
  return `\ufeff${lines.map((line) => line.join(",")).join("\n")}\n`;
}

function asMarkdown({ title, note, heads, numeric, rows }) {
  const escaped = (text) => oneLine(text).replace(/[\\`*_[\]<>|&~$]/g, "\\$&");
  const line = (cells) => `| ${cells.map(escaped).join(" | ")} |`;
  const rule = `|${numeric.map((is) => (is ? "--:" : ":--")).join("|")}|`;
  const table = [line(heads), rule, ...rows.map(line)].join("\n");
  return `${[escaped(title), table, escaped(note)].filter(Boolean).join("\n\n")}\n`;
}

const LATEX = {
  "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}", "<": "\\textless{}",
  ">": "\\textgreater{}", "|": "\\textbar{}", "[": "{[}", "*": "{*}", "−": "$-$", "–": "--", "±": "$\\pm$",
  "×": "$\\times$", "→": "$\\rightarrow$", "≥": "$\\geq$", "≤": "$\\leq$", "★": "$\\star$", "▲": "$\\uparrow$",
  "▼": "$\\downarrow$", "✓": "$\\surd$", "✕": "$\\times$", "●": "$\\bullet$",
};

function asLatex({ title, note, heads, numeric, rows }) {
  const escaped = (text) => [...oneLine(text)].map((c) => LATEX[c] ?? ("&%$#_{}".includes(c) ? `\\${c}` : c)).join("");
  const line = (cells) => `${cells.map(escaped).join(" & ")} \\\\`;
  return [
    `${["top", "mid", "bottom"].map((rule) => `\\providecommand{\\${rule}rule}{\\hline}`).join("")} % Finer with booktabs`,
    "\\begin{table}",
    "\\centering",
    `\\caption{${escaped([title.replace(/([^.?])$/, "$1."), note].join(" "))}}`,
    `\\begin{tabular}{${numeric.map((is) => (is ? "r" : "l")).join("")}}`,
    "\\toprule", line(heads), "\\midrule", ...rows.map(line), "\\bottomrule",
    "\\end{tabular}",
    "\\end{table}\n",
  ].join("\n");
}

function tableMenu(title, table) {
  const as = (ending, write, type) => () => download(title, ending, write(table()), type);
  return saveMenu(title, {
    CSV: as("csv", asCsv, "text/csv"),
    Markdown: as("md", asMarkdown, "text/markdown"),
    LaTeX: as("tex", asLatex, "text/x-tex"),
  });
}

// Four pixels to one of the screen's are 384 to the inch, at the size that the chart is shown.
const PRINT_SCALE = 4;

function chartMenu(title, view) {
  return saveMenu(title, {
    SVG: async () => download(title, "svg", await view.toSVG(), "image/svg+xml"),
    PNG: async () => (await view.toCanvas(PRINT_SCALE)).toBlob((png) => download(title, "png", png, "image/png")),
  });
}
