// What `report::html` writes into the page.

/** The row's number, its class and reasons as places in the index, its finding, `oracle_suspect`. */
type Cell = [row: number, rowClass: number, reasons: number, finding: number | null, suspect: 0 | 1];
type Case = [id: string, group: number, cells: (Cell | null)[]];

interface Index {
  classes: string[];
  engines: string[];
  groups: string[];
  reasons: string[];
  /** The known bug of each finding, or `null` for a new one. */
  bugs: Record<number, string | null>;
  rows_per_chunk: number;
  cases: Case[];
}

type Hunk = [removedStart: number, removedEnd: number, addedStart: number, addedEnd: number];
type Diffs = Record<"ours" | "theirs" | "engine", Hunk[]>;

interface Detail {
  row: Row;
  diffs: Diffs[];
}

/** The fields of `schemas/row.schema.json` that the page reads. */
interface Row {
  class: string;
  reasons: string[];
  known_bug: string | null;
  oracle_suspect: boolean;
  intent_note?: string;
  engine: { name: string };
  laws: Record<string, boolean | null>;
  git_result: MergeResult | null;
  engine_result: MergeResult | null;
  engine_steps?: { argv: string[]; returncode: number | null; stderr_tail: string }[];
  evidence: Evidence | null;
  repro: string;
}

interface MergeResult {
  clean: boolean | null;
  conflicts: Record<string, string[]>;
}

interface Evidence {
  findings: string[];
  oracle_findings: string[];
  commits: CommitNode[];
  files: FileVersions[];
  truncated: boolean;
}

interface CommitNode {
  id: string;
  subject: string;
  parents: string[];
  roles: string[];
}

type FileVersions = { path: string } & Record<"base" | "ours" | "theirs" | "git" | "engine", FileVersion | null>;

interface FileVersion {
  mode: string;
  id: string;
  size: number;
  text: string | null;
}

/** A line of a pane. `text` is `null` in the gap that keeps two panes level. */
interface Line {
  change: "" | "added" | "removed";
  text: string | null;
}

type Child = Node | string | false | null | undefined;
