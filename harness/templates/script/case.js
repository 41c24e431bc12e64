const OPEN_FILES = 4;

/**
 * Unpacks one row.
 * @param {number} number
 * @param {number} rowsPerChunk
 * @returns {Promise<Detail>}
 */
async function loadDetail(number, rowsPerChunk) {
  const packed = atob(byId(`chunk-${Math.floor(number / rowsPerChunk)}`).textContent ?? "");
  const bytes = Uint8Array.from(packed, (byte) => byte.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  return JSON.parse(text.split("\n")[number % rowsPerChunk]);
}

/**
 * @param {string} name
 * @param {MergeResult | null} result
 */
function outcome(name, result) {
  if (!result || result.clean === null) return `${name} has no result.`;
  if (result.clean) return `${name} merges cleanly.`;
  const paths = Object.entries(result.conflicts).map(([path, types]) =>
    types.length > 0 ? `${path} (${types.join(", ").replace(/CONFLICT ?\((.*?)\)/g, "$1")})` : path);
  return `${name} conflicts at ${paths.join(", ")}.`;
}

/** @param {Row} row */
function verdict(row) {
  const items = (/** @type {Child[]} */ children) =>
    children.length > 0 && el("ul", {}, ...children.map((child) => el("li", {}, child)));
  const broken = Object.keys(row.laws).filter((law) => row.laws[law] === law.endsWith("_conflict"));
  return el("div", {},
    el("h3", {}, "Verdict ", chip(row.class, row.class), " ", row.known_bug && chip("known", row.known_bug)),
    items([...row.reasons.map((reason) => el("code", {}, reason)), ...(row.evidence?.findings ?? [])]),
    el("p", {}, outcome("Git", row.git_result), " ", outcome(row.engine.name, row.engine_result)),
    broken.length > 0 && el("p", {}, "Laws against it: ", el("code", {}, broken.join(", "))),
    row.oracle_suspect &&
      el("div", { class: "warning" }, "Git's own result is suspect.", items(row.evidence?.oracle_findings ?? [])),
    row.intent_note && el("p", { class: "quiet" }, row.intent_note));
}

/** @param {string} command */
function repro(command) {
  const text = el("pre", {}, command);
  const copy = el("button", {}, "Copy");
  copy.addEventListener("click", async () => {
    // Where the clipboard is refused, the selection is left for the keyboard.
    getSelection()?.selectAllChildren(text);
    copy.textContent = await navigator.clipboard?.writeText(command).then(() => "Copied", () => "") || "Selected";
  });
  return el("div", { class: "panel repro" }, text, copy);
}

/**
 * @param {Detail} detail
 * @returns {Child[]}
 */
function caseBody({ row, diffs }) {
  const { evidence, engine_steps: steps } = row;
  const files = evidence?.files.map((file, nth) => filePanel(file, diffs[nth], row)) ?? [];
  for (const file of files.slice(0, OPEN_FILES)) file.open = true;
  const step = (/** @type {NonNullable<typeof steps>[0]} */ { argv, returncode, stderr_tail }) =>
    el("pre", {}, `$ ${argv.join(" ")}\n`, el("span", { class: "quiet" }, `exit ${returncode}  ${stderr_tail}`));
  const quiet = (/** @type {string} */ text) => el("p", { class: "quiet" }, text);
  return [
    el("div", { class: "overview" }, verdict(row),
      evidence && el("div", {}, el("h3", {}, "History"), commitGraph(evidence.commits))),
    el("h3", {}, "Run it again"), repro(row.repro),
    el("h3", {}, "Files"), ...files,
    !evidence && quiet("The row holds no files. A row that equals Git has them only from a run with --keep-equal."),
    evidence?.truncated && quiet("Some commits or files were left out of the row."),
    el("h3", {}, "Record"),
    steps && folded([`The engine's ${steps.length} steps`], () => steps.map(step)),
    folded(["The row as JSON"], () => [el("pre", {}, JSON.stringify(row, null, 2))]),
  ];
}
