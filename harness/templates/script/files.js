const CONTEXT_LINES = 3;
/** @type {Record<string, string>} */
const MODE_NAMES = { 100644: "file", 100755: "executable", 120000: "symlink", 160000: "gitlink" };

/** @param {FileVersion | null} version */
function linesOf(version) {
  return version?.text?.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/**
 * The diff as one list of lines, and as two that stay level with each other.
 * @param {FileVersion | null} before
 * @param {FileVersion | null} after
 * @param {Hunk[]} hunks
 */
function diffLines(before, after, hunks) {
  const [old, now] = [linesOf(before), linesOf(after)];
  const as = (/** @type {Line["change"]} */ change, /** @type {string[]} */ texts) =>
    texts.map((text) => /** @type {Line} */ ({ change, text }));
  // Content that the row does not hold cannot be compared.
  if (before?.text === null || after?.text === null) {
    return { unified: as("", now), left: as("", old), right: as("", now) };
  }
  const ends = /** @type {Hunk} */ ([old.length, old.length, now.length, now.length]);
  const parts = [...hunks, ends].map(([from, to, addedFrom, addedTo], nth) => ({
    same: as("", old.slice(hunks[nth - 1]?.[1] ?? 0, from)),
    removed: as("removed", old.slice(from, to)),
    added: as("added", now.slice(addedFrom, addedTo)),
  }));
  /** @type {(own: Line[], other: Line[]) => Line[]} */
  const level = (own, other) => own.concat(other.slice(own.length).map(() => ({ change: "", text: null })));
  return {
    unified: parts.flatMap(({ same, removed, added }) => same.concat(removed, added)),
    left: parts.flatMap(({ same, removed, added }) => same.concat(level(removed, added))),
    right: parts.flatMap(({ same, removed, added }) => same.concat(level(added, removed))),
  };
}

/**
 * Shows control characters and a missing last newline, which are often the whole story.
 * @param {Line} line
 * @param {FileVersion} version
 */
function lineElement({ change, text }, version) {
  const visible = (text ?? "").replace(/\n$/, "").replace(/[^\P{Cc}\t]|\p{Cf}/gu, (hidden) => {
    const point = hidden.codePointAt(0) ?? 0;
    return point < 32 ? String.fromCodePoint(0x2400 + point) : `\\u{${point.toString(16)}}`;
  });
  const isUnended = text !== null && !text.endsWith("\n") && version.mode.startsWith("100");
  return el("span", { class: text === null ? "gap" : change }, visible, isUnended && el("i", { class: "quiet" }, " no final newline"));
}

/**
 * In a long file, lines far from any change are folded away.
 * @param {Line[]} lines
 * @param {FileVersion} version
 */
function listing(lines, version) {
  const pre = el("pre", {});
  const isChange = (/** @type {Line} */ line) => line.change !== "" || line.text === null;
  const isShown = (/** @type {number} */ at) =>
    lines.length <= 16 || at < CONTEXT_LINES ||
    lines.slice(at - CONTEXT_LINES, at + CONTEXT_LINES + 1).some(isChange);
  for (let at = 0; at < lines.length; ) {
    let end = at;
    while (end < lines.length && !isShown(end)) end++;
    const run = lines.slice(at, Math.max(end, at + 1));
    const show = () => run.map((line) => lineElement(line, version));
    if (run.length < 3) {
      pre.append(...show());
    } else {
      const fold = el("span", { class: "fold", role: "button" }, `⋯ ${run.length} lines`);
      fold.addEventListener("click", () => fold.replaceWith(...show()));
      pre.append(fold);
    }
    at += run.length;
  }
  return pre;
}

/**
 * @param {Child[]} title
 * @param {FileVersion | null} version
 * @param {FileVersion | null} other the version that it is compared with
 * @param {Line[]} lines
 */
function pane(title, version, other, lines) {
  const note = (/** @type {string} */ text) => el("p", { class: "quiet" }, text);
  if (!version) return el("div", { class: "pane" }, el("h4", {}, ...title), note("absent"));
  const name = `${MODE_NAMES[version.mode]} ${version.mode}`;
  const mode = other && other.mode !== version.mode ? chip("known", name) : el("span", { class: "quiet" }, name);
  const content = version.text === null ? note(`${version.size} bytes, object ${version.id.slice(0, 12)}`)
    : lines.length === 0 ? note("empty")
    : listing(lines, version);
  return el("div", { class: "pane" }, el("h4", {}, ...title, mode), content);
}

/**
 * One path: the three inputs above the two results.
 * @param {FileVersions} file
 * @param {Diffs} diffs
 * @param {Row} row
 */
function filePanel({ path, base, ours, theirs, git, engine }, diffs, row) {
  const differs = git?.id !== engine?.id || git?.mode !== engine?.mode;
  const title = [el("code", {}, path), " ", differs && hasResult(row.engine_result) && chip("known", "results differ")];
  /** @type {(name: string, result: MergeResult | null, ...rest: [FileVersion | null, FileVersion | null, Line[]]) => Element} */
  const resultPane = (name, result, ...rest) => {
    const heading = [name, !!result && Object.hasOwn(result.conflicts, path) && chip("harness-error", "conflict")];
    if (hasResult(result)) return pane(heading, ...rest);
    return el("div", { class: "pane" }, el("h4", {}, name), el("p", { class: "quiet" }, "no result"));
  };
  return folded(title, () => {
    const isPair = hasResult(row.git_result) && hasResult(row.engine_result);
    const plain = (/** @type {FileVersion | null} */ version) => diffLines(version, version, []).left;
    const { left, right } = isPair ? diffLines(git, engine, diffs.engine) : { left: plain(git), right: plain(engine) };
    return [
      el("div", { class: "panes" },
        pane(["Base"], base, null, plain(base)),
        pane(["Ours"], ours, base, diffLines(base, ours, diffs.ours).unified),
        pane(["Theirs"], theirs, base, diffLines(base, theirs, diffs.theirs).unified)),
      el("div", { class: "panes" },
        resultPane("Git's result", row.git_result, git, engine, left),
        resultPane(`${row.engine.name}'s result`, row.engine_result, engine, git, right)),
    ];
  });
}

/** @param {MergeResult | null} result */
function hasResult(result) {
  return result !== null && result.clean !== null;
}
