# shellcheck shell=sh disable=SC2034,SC2154
# ask ABORT sends one request, and keeps the reply. This needs jq.
ask() {
  setting() { repo config --get-regexp '^merge[.]' | sed 's/renamelimit/renameLimit/; s/renamethreshold/renameThreshold/; s/conflictstyle/conflictStyle/'; }
  jq -nc --arg here "$PWD" --arg ours "$(repo rev-parse ours)" --arg theirs "$(repo rev-parse theirs)" \
    --arg bases "$(repo merge-base --all ours theirs)" --arg settings "$(setting)" --arg operation "$operation" --argjson abort "$1" '
    ($settings | split("\n") | map(split(" ") | {(.[0]): .[1]}) | add) as $config
    | {
      id: 1, repo: "\($here)/repo.git", reopen: true, $ours, $theirs, bases: ($bases | split("\n")),
      labels: [$ours, $theirs], timeout_ms: 60000,
      directory_renames: $config["merge.directoryrenames"], config: ($config | del(.["merge.directoryrenames"]))
    } + if $operation == "" then {} else {$operation, checkout: "\($here)/work", $abort} end' >request
  rm -f answers ended
  # An adapter may read ahead, so the request waits for its handshake.
  { echo '{"protocol":1}' && until [ -s answers ] || [ -f ended ]; do sleep 0.1; done && cat request; } |
    { adapter >answers || :; touch ended; }
  jq -se '.[0].protocol == 1' answers >/dev/null
  jq -sc '.[1] // {error: "no reply"}' answers | tee reply
}
attempt() {
  ask false
  jq -e '(.unsupported // .setup_failed) == null' reply >/dev/null
  ending=$(jq -r 'if .error then "failed" elif .stopped or .refused or .conflicts[0] then "stopped" else "done" end' reply)
  [ -z "$operation" ] || return 0
  jq -r '.objects[]? | to_entries[] | "\(.key) \(.value)"' reply | while read -r kind data; do
    echo "$data" | base64 -d | repo hash-object -w --literally -t "$kind" --stdin >/dev/null
  done
  jq -r '.stages[]? | (.path | implode? // .) as $path | [.base, .ours, .theirs] | to_entries[]
    | select(.value.mode // "" | startswith("1")) | "\(.value.mode) \(.value.id) \(.key + 1)\t\($path)"' reply >index
  tree=$(jq -r '(.conflicted_files | objects | .separate) // .tree // "ours"' reply)
  # A tree that Git cannot read is no result.
  list_tree "$tree" >files && repo rev-list --objects --quiet "$tree" || ending=failed
  sed -En 's/^1[02].... ([0-9a-f]+) .*/\1/p' files | repo cat-file --batch-check | grep -v ' blob ' && ending=failed || :
}
abort() { ask true; }
