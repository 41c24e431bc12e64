// Puts isomorphic-git's commands behind mergeproof's exec protocol.
//
//   npm install --prefix adapters/isomorphic-git
//   mergeproof run --engine 'exec:node adapters/isomorphic-git/adapter.mjs' --groups worktree

import fs from "node:fs";
import { createInterface } from "node:readline";
import git from "isomorphic-git";

/**
 * @typedef {object} Request
 * @property {number} id
 * @property {string} repo
 * @property {string} checkout
 * @property {"merge" | "cherry-pick" | "stash-pop"} operation
 * @property {string} theirs
 * @property {boolean} [abort]
 */

/** The codes with which it, or the file system, says that something of the user's is in its way. */
const REFUSALS = [
  ...["CheckoutConflictError", "CherryPickLocalChangesError", "UnsafeFilepathError"],
  ...["MergeNotSupportedError", "MultipleGitError", "EISDIR", "ENOTDIR", "ENOTEMPTY", "EEXIST"],
];

const capabilities = {
  needs_checkout: true,
  cherry_pick: true,
  stash_pop: true,
  attributes: false,
  several_merge_bases: false,
};

/** @param {Request} request */
async function run({ checkout: dir, operation, theirs, abort }) {
  if (abort) {
    await git.abortMerge({ fs, dir });
  } else if (operation === "merge") {
    // Its own `pull` makes these two calls, since a merge alone leaves the files as they were.
    await git.merge({ fs, dir, theirs: "theirs", abortOnConflict: false, allowUnrelatedHistories: true });
    await git.checkout({ fs, dir, ref: "ours" });
  } else if (operation === "cherry-pick") {
    await git.cherryPick({ fs, dir, oid: theirs, abortOnConflict: false });
  } else {
    await git.stash({ fs, dir, op: "pop" });
  }
}

/**
 * @param {Request} request
 * @returns {Promise<object>}
 */
async function answer(request) {
  if (fs.existsSync(`${request.repo}/objects/info/alternates`)) {
    return { unsupported: "borrowed_objects" };
  }
  try {
    await run(request);
    return { done: true };
  } catch (error) {
    if (error instanceof git.Errors.MergeConflictError) {
      return { stopped: true, conflicts: error.data.filepaths.map((path) => ({ path })) };
    }
    const code = error instanceof Error && "code" in error ? String(error.code) : "";
    return { [REFUSALS.includes(code) ? "refused" : "error"]: String(error) };
  }
}

let isGreeted = false;
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Request} */
  const request = JSON.parse(line);
  const welcome = { protocol: 1, name: "isomorphic-git", version: git.version(), capabilities };
  console.log(JSON.stringify(isGreeted ? { id: request.id, ...(await answer(request)) } : welcome));
  isGreeted = true;
}
