#!/usr/bin/env bash
# The GitHub Action's last step. All that a pull request's author controls goes from the event to
# `mergeproof guard` in the environment or a file, and never in a command.
set -euo pipefail

event() { jq -r "$1 // empty" "$GITHUB_EVENT_PATH"; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

target=$(event '(.pull_request.base.ref | select(.) | "refs/remotes/origin/" + .) // .merge_group.base_sha')
export BASE_SHA=${BASE_SHA:-$target}
export HEAD_SHA=${HEAD_SHA:-$(event '.pull_request.head.sha // .merge_group.head_sha // env.GITHUB_SHA')}
if [[ -z $BASE_SHA ]]; then
    echo "::error::This event has no target branch: set the action's 'base' input."
    exit 2
fi
if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    echo "::warning::This clone is shallow: give actions/checkout 'fetch-depth: 0'."
fi

# A merge queue's event has no pull request, only its number in the name of a branch.
event .pull_request >"$work/request"
if [[ $(event .merge_group.head_ref) =~ /pr-([0-9]+)-[0-9a-f]+$ ]] &&
    ! curl --silent --show-error --fail --retry 2 --header @- --output "$work/request" \
        "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls/${BASH_REMATCH[1]}" <<<"Authorization: Bearer $TOKEN"; then
    echo "::error::The queued pull request cannot be read: give the job 'pull-requests: read'."
    exit 2
fi
PR_TITLE=$(jq -r '.title // empty' "$work/request")
export PR_TITLE
jq -r '.body // empty' "$work/request" >"$work/body"

args=(--fetch --format github --json "$REPORT" --markdown "$work/summary" --body-file "$work/body")
case ${BAR:-} in
'') ;;
strict) args+=(--strict) ;;
*) args+=("--bar=$BAR") ;;
esac
# After a forced push no ref leads to the old head, so the checkout lacks it.
before=$(event .before)
if [[ $before =~ [1-9a-f] ]]; then
    if git fetch --quiet --no-tags origin "$before"; then
        args+=("--before=$before")
    else
        echo "::warning::The branch's old head cannot be fetched, so what the push lost of it goes unchecked."
    fi
fi

status=0
"$MERGEPROOF" guard "${args[@]}" || status=$?
[[ ! -e $work/summary ]] || cat "$work/summary" >>"$GITHUB_STEP_SUMMARY"
exit $status
