// The reader chooses operators, tasks or groups once, and every chart and table highlights them.
// A group is the runs that have one value in a column, and is named "Column: value".

const MOST_MATCHES = 40;
let chosen = { operators: new Set(), tasks: new Set(), groups: new Set() };
let inGroups = null;
let choiceKey = JSON.stringify([[], [], []]);

const hasChoice = () => CHOICES.some((name) => chosen[name].size);
const groupName = (column, value) => `${column.title}: ${value}`;

// Whether something with these ids is chosen: all that it names must be, and it must name one.
function chosenBy({ operator, task, run }) {
  const tests = [[operator, chosen.operators.size ? chosen.operators : inGroups?.operators], [task, chosen.tasks], [run, inGroups?.runs]];
  const apply = tests.filter(([id, among]) => id !== undefined && among?.size);
  return apply.length > 0 && apply.every(([id, among]) => among.has(id));
}

function runIsChosen({ columns }, row) {
  const fits = (among, at) => !among.size || among.has(columns[at].values[row]);
  return hasChoice() && fits(chosen.operators, 1) && fits(chosen.tasks, 2) && (!inGroups || inGroups.rows.has(row));
}

function toggleChoice(name, value) {
  const values = address().params.getAll(name);
  change(name, values.includes(value) ? values.filter((one) => one !== value) : [...values, value]);
}

async function membersOf(groups) {
  const { columns } = await loadRuns();
  const grouping = columns.filter((column) => column.groups);
  const rows = [...columns[0].values.keys()].filter((row) => grouping.some((column) => groups.has(groupName(column, column.values[row]))));
  const [runs, operators] = [0, 1].map((at) => new Set(rows.map((row) => columns[at].values[row])));
  return { rows: new Set(rows), runs, operators };
}

async function applyChoice(params) {
  const key = JSON.stringify(CHOICES.map((name) => params.getAll(name)));
  if (key === choiceKey) return;
  choiceKey = key;
  chosen = Object.fromEntries(CHOICES.map((name) => [name, new Set(params.getAll(name))]));
  inGroups = chosen.groups.size ? await membersOf(chosen.groups) : null;
  const chips = CHOICES.flatMap((name) => [...chosen[name]].map((value) => {
    const remove = () => (toggleChoice(name, value), document.querySelector(".choosing input").focus());
    return Object.assign(button(value, remove, "chip"), { ariaLabel: `Stop highlighting ${value}` });
  }));
  document.querySelector(".chips")?.replaceChildren(...chips);
  eachTable(document, (table) => table.highlight());
  highlightCharts({
    chosen_operators: [...(chosen.operators.size ? chosen.operators : (inGroups?.operators ?? []))],
    chosen_tasks: [...chosen.tasks],
    chosen_runs: [...(inGroups?.runs ?? [])],
  });
}

async function allChoices() {
  const { columns } = await loadRuns();
  const levels = ({ values }) => [...new Set(values)].filter((value) => value !== null).sort(collator.compare);
  return [
    ...levels(columns[1]).map((value) => ["operators", value]),
    ...columns.filter((column) => column.groups).flatMap((column) => levels(column).map((value) => ["groups", groupName(column, value)])),
    ...levels(columns[2]).map((value) => ["tasks", value]),
  ];
}

function startChooser(input) {
  const list = document.getElementById("choices");
  let choices, matches = [], active = 0;

  function show(open) {
    list.hidden = !open;
    input.ariaExpanded = open;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === active && matches.length > 0));
    if (!open || !matches.length) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", `choice-${active}`);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  function take(at) {
    if (!matches[at]) return;
    toggleChoice(...matches[at]);
    input.value = "";
    show(false);
  }

  async function search() {
    const every = await (choices ??= allChoices());
    const wanted = input.value.trim().toLowerCase();
    const found = every.filter(([name, value]) => !chosen[name].has(value) && value.toLowerCase().includes(wanted));
    const exact = ([, value]) => value.toLowerCase() === wanted;
    // Each kind has its share of the list, so that many operators do not hide the tasks.
    const some = CHOICES.flatMap((kind) => found.filter((one) => one[0] === kind && !exact(one)).slice(0, MOST_MATCHES));
    matches = [...found.filter(exact), ...some];
    const rest = found.length - matches.length;
    const closing = !found.length ? "Nothing matches" : rest ? `Type to find ${counted(rest)} more` : "";
    list.replaceChildren(
      ...matches.map(([name, value], at) => element("li", { id: `choice-${at}`, role: "option", onclick: () => take(at) }, value, element("small", { textContent: name.slice(0, -1) }))),
      ...(closing ? [element("li", { role: "option", ariaDisabled: true, textContent: closing })] : []),
    );
    active = 0;
    show(document.activeElement === input);
  }

  input.addEventListener("input", search);
  input.addEventListener("click", search);
  input.addEventListener("blur", () => show(false));
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") show(false);
    if (event.key === "Enter" && (input.value || !list.hidden)) {
      if (list.hidden) await search();
      take(active);
    }
    if (!step) return;
    event.preventDefault();
    if (list.hidden) return search();
    active = (active + step + matches.length) % (matches.length || 1);
    show(true);
  });
}

document.querySelectorAll(".choosing input").forEach(startChooser);
