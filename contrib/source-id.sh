#!/usr/bin/env bash
# Prints an id of all that `mergeproof-gate` is built from. An action's copy has no Git history.
set -euo pipefail
cd "$(dirname "$0")/.."

find Cargo.toml Cargo.lock harness/{core,host,gate} -type f -print0 | LC_ALL=C sort -z |
    xargs -0 shasum -a 256 | shasum -a 256 | cut -c1-16
