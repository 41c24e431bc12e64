#!/usr/bin/env bash
# The GitHub Action's last step. All that a pull request's author controls arrives in the
# environment, where `mergeproof guard` reads it, and never in a command.
set -euo pipefail

if [[ -z $BASE_SHA ]]; then
    echo "::error::This event has no target branch: set the action's 'base' input."
    exit 2
fi
if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    echo "::warning::This clone is shallow: give actions/checkout 'fetch-depth: 0'."
fi
exec "$MERGEPROOF" guard --format github --json "$REPORT"
