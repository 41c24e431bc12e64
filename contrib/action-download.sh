#!/usr/bin/env bash
# The GitHub Action's first step: fetches the release of this very source, if its checksum is listed.
set -euo pipefail
cd "$(dirname "$0")/.."

source=$(contrib/source-id.sh)
name=mergeproof-gate-$source-$RUNNER_OS-$RUNNER_ARCH
echo "name=$name" >>"$GITHUB_OUTPUT"

listed=$(grep -s " $name\$" .github/gate.sha256) || exit 0
download=$(mktemp)
trap 'rm -f "$download"' EXIT
if ! curl --silent --show-error --fail --location --retry 2 --output "$download" "$RELEASES/gate-$source/$name"; then
    echo "::warning::The released gate cannot be fetched, so it is built."
    exit 0
fi
if [[ $(shasum -a 256 <"$download") != "${listed%% *} "* ]]; then
    echo "::error::The released gate does not have its listed checksum."
    exit 2
fi
mkdir -p "$(dirname "$MERGEPROOF")"
install -m 755 "$download" "$MERGEPROOF"
echo "found=true" >>"$GITHUB_OUTPUT"
