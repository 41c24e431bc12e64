# shellcheck shell=sh disable=SC2046,SC2059,SC2086,SC2154
set -eu
trap 'echo "The script could not run." >&2; exit 2' EXIT
finish() { echo "$2" && trap - EXIT && exit "$1"; }
unset $(git rev-parse --local-env-vars) GIT_NAMESPACE GIT_QUARANTINE_PATH
folder=$(mktemp -d)
cd "$folder"
echo "== in $folder"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 LC_ALL=C
git init --quiet --bare repo.git
repo() { git --git-dir=repo.git -c user.name=mergeproof -c user.email=mergeproof@example.invalid "$@"; }

# entry MODE PATH ID and file MODE PATH CONTENT, with PATH and CONTENT as printf reads them.
entry() { printf "$1 $3\t$2\0" | repo update-index -z --index-info; }
file() { entry "$1" "$2" "$(printf -- "$3" | repo hash-object -w --stdin)"; }
# commit NAME TIME [-p PARENT]... takes the files listed since the last commit.
commit() {
  name=$1 when="$2 +0000" && shift 2
  id=$(export GIT_AUTHOR_DATE="$when" GIT_COMMITTER_DATE="$when" && repo commit-tree -m "$name" "$@" "$(repo write-tree)")
  repo branch --force "$name" "$id" && rm -f repo.git/index
}

# checkout FOLDER has `ours` checked out, with any stash and unsaved work.
checkout() (
  git clone --quiet --branch ours repo.git "$1" && cd "$1" || exit
  git branch --quiet --no-track theirs origin/theirs
  git config user.name operator && git config user.email operator@example.invalid
  git -C ../repo.git config --get-regexp '^merge[.]' | while read -r key value; do git config "$key" "$value"; done
  if [ "$operation" = stash-pop ]; then
    staged=$(git commit-tree -m index -p theirs^ 'theirs^{tree}')
    git stash store "$(git commit-tree -m WIP -p theirs^ -p "$staged" 'theirs^{tree}')"
  fi
  if git rev-parse --quiet --verify origin/on-disk >/dev/null; then
    git read-tree -u --reset origin/on-disk && git read-tree --reset origin/staged
  fi
  # Some engines see a change only if it comes a second after the checkout.
  git ls-files -z | xargs -0r touch -chd 2020-01-01 2>/dev/null || :
  git update-index -q --refresh >/dev/null || :
  git remote remove origin
)

# These list files as `git ls-files --stage` does.
objects() (
  [ ! -d work/.git ] || export GIT_ALTERNATE_OBJECT_DIRECTORIES=work/.git/objects
  repo "$@"
)
list_tree() { objects ls-tree -r -z "$1" | tr '\0' '\n' | sed -E 's/ [a-z]+ ([0-9a-f]+)/ \1 0/'; }
list_index() { git -C "$1" ls-files --stage -z | tr '\0' '\n'; }
list_folder() (
  export GIT_DIR="$PWD/repo.git" GIT_INDEX_FILE="$PWD/listed" GIT_WORK_TREE=.
  rm -f listed && cd "$1" && git add --all --force . && list_index .
)

# at LISTING PATH gives each version there, whatever its markers and its name say of the sides.
at() {
  path=$(printf -- "$2")
  while IFS='	' read -r version name; do
    [ "${name%%~*}" = "$path" ] || continue
    set -- $version
    id=$(objects cat-file blob "$2" 2>/dev/null | sed -E 's/([<|>%+\\]{7}).*/\1/' | repo hash-object --stdin)
    printf '%s:%s:%.7s\n' "$3" "$1" "$id"
  done <"$1" | sort | paste -s -d ' ' -
}
# seen WHAT NOW THEN ends the script unless the engine does as it did.
seen() {
  [ "$2" != failed ] || [ "$3" = failed ] || finish 2 "The engine failed, which it did not before."
  [ "$2" = "$3" ] || finish 0 "The bug is gone: $1 is '$2', and was '$3'."
}
