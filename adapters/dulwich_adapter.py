"""Puts dulwich's merge and its commands behind mergeproof's exec protocol.

It is built in as the engine `dulwich`.
"""

import json
import re
import sys
from base64 import b64encode
from typing import Any

import dulwich.merge
import merge3  # noqa: F401 - without it, dulwich would fail on every text merge
from dulwich import porcelain
from dulwich.errors import WorkingTreeModifiedError
from dulwich.graph import find_merge_base
from dulwich.index import InvalidPathError
from dulwich.merge import Merger, recursive_merge
from dulwich.object_store import MemoryObjectStore, OverlayObjectStore
from dulwich.objects import Commit
from dulwich.repo import Repo

Message = dict[str, Any]

OPERATIONS = ["worktree", "cherry_pick", "revert", "rebase", "stash_pop"]
# Most of its commands tell a conflict from a failure only in words.
CONFLICTS = re.compile(r"Conflicts (?:in|while reverting): (.*)")
# How it says that something of the user's is in its way.
REFUSALS = (WorkingTreeModifiedError, InvalidPathError, OSError)


def stages(conflict: "dulwich.merge.MergeConflictInfo") -> Message:
    """Say what `dulwich merge` puts in the index for a conflict."""
    sides = {
        "base": conflict.ancestor,
        "ours": conflict.ours,
        "theirs": conflict.theirs,
    }
    versions = {
        side: {"mode": f"{mode:06o}", "id": sha.decode()}
        for side, (mode, sha) in sides.items()
        if mode and sha
    }
    return {"path": list(conflict.path), **versions}


def merge(repo: Repo, request: Message) -> Message:
    """Merge as `dulwich merge` does, keeping new objects in memory."""
    ours, theirs = (repo[request[side].encode()] for side in ("ours", "theirs"))
    assert isinstance(ours, Commit) and isinstance(theirs, Commit)
    new = MemoryObjectStore(object_format=repo.object_format)
    store = OverlayObjectStore([new, repo.object_store], add_store=new)
    bases = find_merge_base(repo, [ours.id, theirs.id])
    attributes = repo.get_gitattributes(ours.tree)
    merger = Merger(store, attributes)
    tree, conflicts = recursive_merge(
        store, bases, ours, theirs, attributes, merger=merger
    )
    new.add_object(tree)
    objects = [
        {made.type_name.decode(): b64encode(made.as_raw_string()).decode()}
        for made in (new[sha] for sha in new)
        if not isinstance(made, Commit)
    ]
    return {
        "tree": tree.id.decode(),
        "conflicts": [{"path": list(path)} for path in conflicts],
        "stages": [stages(conflict) for conflict in merger.conflict_info.values()],
        "objects": objects,
    }


def run(checkout: str, operation: str) -> list[bytes]:
    """Call dulwich's own command, and give the conflicts that it returns."""
    if operation == "merge":
        return porcelain.merge(checkout, "theirs")[1]
    if operation == "cherry-pick":
        porcelain.cherry_pick(checkout, "theirs")
    elif operation == "revert":
        porcelain.revert(checkout, "theirs")
    elif operation == "rebase":
        porcelain.rebase(checkout, "ours", branch="refs/heads/theirs")
    else:
        porcelain.stash_pop(checkout)
    return []


def operate(checkout: str, operation: str) -> Message:
    """Say how a command ended."""
    try:
        conflicts = run(checkout, operation)
    except REFUSALS as error:
        return {"refused": f"{type(error).__name__}: {error}"}
    except porcelain.Error as error:
        if str(error) == "No common ancestor found":
            return {"refused": str(error)}
        if not (named := CONFLICTS.match(str(error))):
            raise
        conflicts = [path.encode() for path in named[1].split(", ")]
    if conflicts:
        return {"conflicts": [{"path": list(path)} for path in conflicts]}
    return {"done": True}


def abort(checkout: str, operation: str) -> Message:
    """Take back a command that stopped, if dulwich can."""
    if operation == "cherry-pick":
        porcelain.cherry_pick(checkout, None, abort=True)
    elif operation == "rebase":
        porcelain.rebase(checkout, "ours", abort=True)
    else:
        return {"unsupported": "abort"}
    return {"done": True}


def main() -> None:
    """Answer the hello, then each request until stdin ends."""
    sys.stdin.readline()
    version = ".".join(map(str, dulwich.__version__))
    welcome = {"protocol": 1, "name": "dulwich", "version": version}
    capabilities = dict.fromkeys(OPERATIONS, True)
    # Older releases give a conflict's stages only to the index of a checkout.
    capabilities["needs_checkout"] = not hasattr(dulwich.merge, "MergeConflictInfo")
    print(json.dumps({**welcome, "capabilities": capabilities}), flush=True)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request["reopen"]:
            repo = Repo(request["repo"])
        try:
            if "checkout" in request:
                command = abort if request.get("abort") else operate
                reply = command(request["checkout"], request["operation"])
            else:
                reply = merge(repo, request)
        except Exception as error:  # noqa: BLE001 - whatever the engine raises is its verdict
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps({"id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
