// Puts isomorphic-git's commands behind mergeproof's exec protocol.
// It is built in as the engine `isomorphic-git`.

import fs from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

/** @type {typeof import("isomorphic-git")} */
const git = createRequire(import.meta.url)(process.env.ISOMORPHIC_GIT ?? "isomorphic-git");

/**
 * @typedef {object} Request
 * @property {number} id
 * @property {string} repo
 * @property {boolean} reopen
 * @property {string} ours
 * @property {string} theirs
 * @property {string} [checkout]
 * @property {"merge" | "cherry-pick" | "stash-pop"} [operation]
 * @property {boolean} [abort]
 */

/** The codes with which it, or the file system, says that something of the user's is in its way. */
const REFUSALS = [
  ...["CheckoutConflictError", "CherryPickLocalChangesError", "UnsafeFilepathError"],
  ...["MergeNotSupportedError", "MultipleGitError", "EISDIR", "ENOTDIR", "ENOTEMPTY", "EEXIST"],
];

const capabilities = {
  worktree: true,
  cherry_pick: true,
  stash_pop: true,
  attributes: false,
  several_merge_bases: false,
};

/** What it has read of the repository's packs. */
let cache = {};

/**
 * It reads no alternates, so each borrowed file gets a link in the repository.
 * @param {string} objects
 */
function linkBorrowed(objects, lender = objects) {
  const list = join(lender, "info/alternates");
  const lenders = fs.existsSync(list) ? fs.readFileSync(list, "utf8").split("\n") : [];
  for (const next of lenders.filter(Boolean).map((line) => resolve(lender, line))) {
    for (const folder of fs.readdirSync(next).filter((name) => /^(pack|..)$/.test(name))) {
      fs.mkdirSync(join(objects, folder), { recursive: true });
      for (const name of fs.readdirSync(join(next, folder))) {
        const link = join(objects, folder, name);
        if (!fs.existsSync(link)) fs.symlinkSync(join(next, folder, name), link);
      }
    }
    linkBorrowed(objects, next);
  }
}

/** @param {Request} request */
async function merge({ repo: gitdir, ours, theirs }) {
  const author = { name: "operator", email: "operator@example.invalid" };
  const options = { ours, theirs, author, noUpdateBranch: true, allowUnrelatedHistories: true };
  const { oid = ours } = await git.merge({ fs, gitdir, cache, ...options });
  return { tree: (await git.readCommit({ fs, gitdir, cache, oid })).commit.tree };
}

/** @param {string} dir */
async function mergeInCheckout(dir) {
  const options = { fs, dir, theirs: "theirs", allowUnrelatedHistories: true };
  // Its own `pull` makes these two calls. Only a second merge writes the conflicts out.
  await git.merge(options).catch((error) => {
    if (!(error instanceof git.Errors.MergeConflictError)) throw error;
    return git.merge({ ...options, abortOnConflict: false });
  });
  await git.checkout({ fs, dir, ref: "ours" });
}

/**
 * @param {string} dir
 * @param {Request} request
 */
async function operate(dir, { operation, theirs, abort }) {
  if (abort) {
    await git.abortMerge({ fs, dir });
  } else if (operation === "merge") {
    await mergeInCheckout(dir);
  } else if (operation === "cherry-pick") {
    await git.cherryPick({ fs, dir, oid: theirs, abortOnConflict: false });
  } else {
    await git.stash({ fs, dir, op: "pop" });
  }
  return { done: true };
}

/**
 * @param {Request} request
 * @returns {Promise<object>}
 */
async function answer(request) {
  if (request.reopen) {
    cache = {};
    linkBorrowed(join(request.repo, "objects"));
  }
  try {
    return await (request.checkout ? operate(request.checkout, request) : merge(request));
  } catch (error) {
    if (error instanceof git.Errors.MergeConflictError) {
      return { conflicts: error.data.filepaths.map((path) => ({ path })) };
    }
    const code = error instanceof Error && "code" in error ? String(error.code) : "";
    if (request.checkout && REFUSALS.includes(code)) return { refused: String(error) };
    return code === "MergeNotSupportedError" ? { unsupported: "not_implemented" } : { error: String(error) };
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
