# shellcheck shell=sh disable=SC2034,SC2154
export JJ_CONFIG=/dev/null JJ_USER=operator JJ_EMAIL=operator@example.invalid
engine() { (cd work && "$program" "$@"); }
ids() { engine log --no-graph --revisions "$1" --template 'commit_id ++ "\n"'; }
attempt() {
  [ -d work ] || checkout work
  engine git init --git-repo .
  start=$(engine op log --no-graph --limit 1 --template id)
  ids 'all()' >before
  case $operation in
    rebase) engine rebase --branch theirs --onto ours ;;
    cherry-pick) engine duplicate theirs --onto ours ;;
    revert) engine revert --revision theirs --onto ours ;;
    *) engine new --no-edit ours theirs ;;
  esac || return 0
  tip=theirs
  [ "$operation" = rebase ] || tip=$(ids 'all()' | grep -vxFf before)
  first=$(ids "roots(conflicts() & ours..$tip)")
  if [ -n "$first" ]; then
    engine edit "$first" && ending=stopped
  else
    engine new "heads($tip | ours)" && ending='done'
  fi
  list_folder work | grep -av '	[.]jj/' >files || :
}
abort() { engine op restore "$start"; }
