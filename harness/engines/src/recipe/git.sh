# shellcheck shell=sh disable=SC2034,SC2086,SC2154
attempt() {
  status=0
  if [ -n "$operation" ]; then
    engine $command $strategy >said 2>&1 || status=$?
    cat said
    ! grep -qE 'could not write index|[Uu]nable to write|died of signal' said || return 0
  else
    checkout work
    engine merge-tree --write-tree --allow-unrelated-histories $strategy ours theirs >merged || status=$?
    cat merged
    [ ! -s merged ] || list_tree "$(head -n 1 merged)" >files
  fi
  if [ $status = 0 ]; then ending='done'; elif [ $status -le 128 ]; then ending=stopped; fi
}
abort() { engine "$operation" --abort; }
