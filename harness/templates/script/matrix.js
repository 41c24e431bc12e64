const PAGE_LINES = 100;
/** @type {Record<string, string>} */
const CLASS_WORDS = {
  "equal-to-git": "equal",
  "differs-but-valid": "differs",
  "engine-wrong": "wrong",
  "engine-unsupported": "unsupported",
  "harness-error": "harness error",
};

/** @type {Index} */
const index = JSON.parse(byId("index").textContent ?? "");
const filters = /** @type {HTMLFormElement} */ (byId("filters"));
const searchBox = /** @type {HTMLInputElement} */ (filters.elements.namedItem("search"));
const groupBox = /** @type {HTMLSelectElement} */ (filters.elements.namedItem("group"));
const dialog = /** @type {HTMLDialogElement} */ (byId("case"));
/** The cases that pass the filters, and the filters that they were found with. */
let listed = { cases: index.cases, filters: /** @type {string | null} */ (null) };

const classOf = (/** @type {Cell} */ cell) => index.classes[cell[1]];
const bugOf = (/** @type {Cell} */ cell) => (cell[3] === null ? null : index.bugs[cell[3]]);
const isVerdict = (/** @type {Cell} */ cell) => !["engine-unsupported", "harness-error"].includes(classOf(cell));

/** @type {Record<string, ((cells: Cell[]) => boolean) | undefined>} */
const SHOW = {
  wrong: (cells) => cells.some((cell) => classOf(cell) === "engine-wrong"),
  unmapped: (cells) => cells.some((cell) => classOf(cell) === "engine-wrong" && bugOf(cell) === null),
  disagree: (cells) => cells.filter(isVerdict).some((cell, _, [first]) => cell[1] !== first[1]),
  suspect: (cells) => cells.some((cell) => cell[4] === 1),
  "harness-error": (cells) => cells.some((cell) => classOf(cell) === "harness-error"),
};

/**
 * Finds a word in a case's id, or in the reasons or the known bug of one of its cells.
 * @param {string} word
 * @returns {(id: string, cells: Cell[]) => boolean}
 */
function finder(word) {
  const has = (/** @type {string | null} */ text) => text !== null && text.toLowerCase().includes(word);
  const inReasons = index.reasons.map(has);
  return (id, cells) => has(id) || cells.some((cell) => inReasons[cell[2]] || has(bugOf(cell)));
}

/** @param {URLSearchParams} wanted */
function matchingCases(wanted) {
  const finders = (wanted.get("search")?.toLowerCase().match(/\S+/g) ?? []).map(finder);
  const tests = wanted.getAll("show").map((name) => SHOW[name]).filter((test) => !!test);
  const [group, bug] = [wanted.get("group"), wanted.get("bug")];
  return index.cases.filter(([id, groupNumber, columns]) => {
    const cells = columns.filter((cell) => cell !== null);
    return (!group || index.groups[groupNumber] === group) &&
      (!bug || cells.some((cell) => cell[3] === Number(bug))) &&
      tests.every((test) => test(cells)) &&
      finders.every((finds) => finds(id, cells));
  });
}

/** @param {Cell} cell */
function cellChip(cell) {
  const bug = bugOf(cell);
  return bug === null ? chip(classOf(cell), CLASS_WORDS[classOf(cell)]) : chip("known", bug);
}

/** @param {Case} entry */
function matrixLine([id, , cells]) {
  const columns = cells.map((cell, nth) => {
    if (!cell) return el("td", { class: "quiet", title: "not run" }, "–");
    const href = linkTo({ case: id, engine: index.engines[nth] });
    return el("td", {}, el("a", { href, title: index.reasons[cell[2]] }, cellChip(cell)));
  });
  const line = el("tr", {}, el("th", { scope: "row" }, id), ...columns);
  line.addEventListener("click", ({ target }) => {
    const isOwn = target instanceof Element && !target.closest("a") && getSelection()?.isCollapsed;
    if (isOwn) location.hash = linkTo({ case: id, engine: "" });
  });
  return line;
}

function listMore() {
  const lines = byId("lines");
  const shown = lines.childElementCount;
  lines.append(...listed.cases.slice(shown, shown + PAGE_LINES).map(matrixLine));
  byId("more").hidden = lines.childElementCount === listed.cases.length;
}

function showMatrix() {
  const key = linkTo({ case: "", engine: "" });
  if (key === listed.filters) return;
  const wanted = view();
  listed = { cases: matchingCases(wanted), filters: key };
  searchBox.value = wanted.get("search") ?? "";
  groupBox.value = wanted.get("group") ?? "";
  for (const box of filters.querySelectorAll("input")) box.checked = wanted.getAll("show").includes(box.value);
  const [count, all] = [listed.cases, index.cases].map((cases) => cases.length.toLocaleString("en"));
  const bug = wanted.has("bug") ? ` show ${index.bugs[Number(wanted.get("bug"))] ?? "the new bug"}` : "";
  byId("count").textContent = `${count} of ${all} cases${bug}`;
  byId("clear").hidden = key === "#all";
  byId("lines").replaceChildren();
  listMore();
}

/**
 * The column of the engine that was asked for, or else of the cell that most needs a look.
 * @param {(Cell | null)[]} cells
 */
function columnToOpen(cells) {
  const asked = index.engines.indexOf(view().get("engine") ?? "");
  const isAskedBug = (/** @type {Cell[]} */ [cell]) => `${cell[3]}` === view().get("bug");
  const differs = (/** @type {Cell[]} */ [cell]) => classOf(cell) === "differs-but-valid";
  const tests = [isAskedBug, SHOW.unmapped, SHOW.wrong, SHOW["harness-error"], differs, () => true];
  const columns = tests.map((test) => cells.findIndex((cell) => cell && test?.([cell])));
  return cells[asked] ? asked : (columns.find((column) => column >= 0) ?? 0);
}

/** @param {Case} entry */
function caseHeader(entry) {
  const place = listed.cases.indexOf(entry);
  /** @type {(label: string, key: string, title: string, id: string | undefined) => Element} */
  const button = (label, key, title, id) => {
    const element = el("button", { "data-key": key, title, "aria-label": title }, label);
    element.toggleAttribute("disabled", id === undefined);
    element.addEventListener("click", () => (location.hash = linkTo({ case: id ?? "", engine: "" })));
    return element;
  };
  return el("header", {}, el("h2", {}, entry[0]),
    button("↑", "k", "Previous case (k)", listed.cases[place - 1]?.[0]),
    button("↓", "j", "Next case (j)", listed.cases[place + 1]?.[0]),
    button("✕", "", "Close (Esc)", ""));
}

async function showCase() {
  const [address, id] = [location.hash, view().get("case")];
  const entry = index.cases.find(([candidate]) => candidate === id);
  const column = entry ? columnToOpen(entry[2]) : 0;
  const cell = entry?.[2][column];
  if (!entry || !cell) return dialog.close();
  const detail = await loadDetail(cell[0], index.rows_per_chunk);
  if (address !== location.hash) return;
  const tabs = entry[2].map((cell, nth) => {
    const engine = index.engines[nth];
    return cell && el("a", { href: linkTo({ engine }), ...(nth === column && { "aria-current": "true" }) }, `${engine} `, cellChip(cell));
  });
  dialog.replaceChildren(el("div", {}, caseHeader(entry), el("div", { class: "tabs" }, ...tabs), ...caseBody(detail)));
  if (!dialog.open) dialog.showModal();
  dialog.focus();
  dialog.scrollTop = 0;
}

function render() {
  showMatrix();
  void showCase();
}

function applyFilters() {
  const fields = [...new FormData(filters), ["bug", view().get("bug") ?? ""]];
  const wanted = new URLSearchParams(fields.filter(([, value]) => value).map(([name, value]) => [name, `${value}`]));
  history.replaceState(null, "", `#${wanted.toString() || "all"}`);
  render();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === searchBox) return;
  if (dialog.open) {
    [...dialog.querySelectorAll("button")].find((button) => button.dataset.key === event.key)?.click();
  } else if (event.key === "/") {
    event.preventDefault();
    searchBox.focus();
  }
}

for (const group of index.groups.toSorted()) groupBox.add(new Option(group, group));
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", listMore);
new IntersectionObserver(([more]) => more.isIntersecting && listMore()).observe(byId("more"));
for (const link of document.querySelectorAll("[data-scroll]")) {
  link.addEventListener("click", () => byId("cases").scrollIntoView());
}
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    // Following the link would drop the filters from the address.
    event.preventDefault();
    document.querySelector(link.getAttribute("href") ?? "")?.scrollIntoView();
  });
}
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  if (!dialog.open) history.replaceState(null, "", linkTo({ case: "", engine: "" }));
});
addEventListener("keydown", onKey);
addEventListener("hashchange", render);
render();
