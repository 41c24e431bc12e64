const GRAPH_ROW = 26;
const GRAPH_LANE = 18;

/**
 * Gives each commit the first lane that waits for it, as `git log --graph` does.
 * @param {CommitNode[]} commits children before parents
 */
function layOut(commits) {
  const shown = new Set(commits.map((commit) => commit.id));
  /** @type {(string | null)[]} */
  const waiting = [];
  const freeLane = () => (waiting.includes(null) ? waiting.indexOf(null) : waiting.length);
  const nodes = commits.map((commit, row) => {
    const lane = waiting.includes(commit.id) ? waiting.indexOf(commit.id) : freeLane();
    waiting.forEach((id, at) => (waiting[at] = id === commit.id ? null : id));
    const edges = commit.parents.filter((parent) => shown.has(parent)).map((parent, nth) => {
      const via = nth === 0 ? lane : freeLane();
      waiting[via] = parent;
      return { parent, via };
    });
    return { commit, row, lane, edges };
  });
  return { nodes, lanes: Math.max(waiting.length, ...nodes.map((node) => node.lane + 1)) };
}

/** @param {CommitNode[]} commits */
function commitGraph(commits) {
  const { nodes, lanes } = layOut(commits);
  const x = (/** @type {number} */ lane) => (lane + 0.5) * GRAPH_LANE;
  const y = (/** @type {number} */ row) => (row + 0.5) * GRAPH_ROW;
  const lines = nodes.flatMap(({ row, lane, edges }) =>
    edges.map(({ parent, via }) => {
      const to = nodes.find((node) => node.commit.id === parent) ?? { row, lane };
      const points = [[lane, row], [via, row + 0.5], [via, to.row - 0.5], [to.lane, to.row]];
      return el("path", { d: `M${points.map(([across, down]) => `${x(across)} ${y(down)}`).join("L")}` });
    }),
  );
  const dots = nodes.map(({ commit, row, lane }) =>
    el("circle", { cx: `${x(lane)}`, cy: `${y(row)}`, r: "4.5", class: commit.roles.join(" ") }),
  );
  const labels = commits.map(({ id, subject, roles }) =>
    el("p", {}, el("code", { class: "quiet" }, id.slice(0, 7)), subject, ...roles.map((role) => chip(role, role))),
  );
  const size = { width: `${lanes * GRAPH_LANE + 6}`, height: `${nodes.length * GRAPH_ROW}` };
  return el("div", { class: "panel graph" }, el("svg", size, ...lines, ...dots), el("div", {}, ...labels));
}
