# shellcheck shell=sh disable=SC2034,SC2154
# Runs `oak @COMMAND@` on a branch that holds `ours` of ./repo.git, while main holds `theirs`.
# Set OAK to the absolute path of another binary.
# The server of 0.102.1 lacks routes that its client needs: set OAK_SERVER to a later binary.
merge_in_oak() (
oak=${OAK:-$program}
repo=$PWD/repo.git
server=
trap '[ -z "$server" ] || kill "$server"' EXIT
trap 'exit 130' INT TERM
rm -rf oak && mkdir -p oak/home && cd oak || exit
export HOME="$PWD/home" OAK_AUTHOR=tester OAK_NO_UPDATE_CHECK=1 OAK_REMOTE=http://127.0.0.1:1
unset OAK_API_KEY OAK_REPO OAK_SERVE_TOKEN

: >server.log
"${OAK_SERVER:-$oak}" serve --dir server --port 0 >server.log 2>&1 &
server=$!
until grep -q 'listening on' server.log; do
    kill -0 "$server"
    sleep 1
done
OAK_REMOTE=$(sed -n 's|^listening on \(http://127.0.0.1:[0-9]*\).*|\1|p' server.log)
if [ "$OAK_REMOTE" = http://127.0.0.1:0 ]; then
    echo "The server of this release cannot serve main; set OAK_SERVER to a later oak." >&2
    exit 2
fi

import() {
    git clone -q --bare "$repo" "$2.git"
    git -C "$2.git" branch -f imported "$1"
    git -C "$2.git" symbolic-ref HEAD refs/heads/imported
    "$oak" clone "$2.git" "$2" </dev/null >/dev/null
}

import "$(git -C "$repo" rev-parse theirs)" main
rm -rf main/.git
(cd main && "$oak" push --repo demo/merge)

import "$(git -C "$repo" merge-base ours theirs)" branch
cd branch || exit
mkdir -p .git/info
echo '* -text -ident -filter -working-tree-encoding' >.git/info/attributes
git read-tree --reset -u "$(git -C "$repo" rev-parse ours)"
mv .git ../branch-git
"$oak" commit || :
"$oak" push --repo demo/merge

if unsaved=$(git -C "$repo" rev-parse --quiet --verify on-disk); then
    git --git-dir=../branch-git --work-tree=. read-tree --reset -u "$unsaved"
fi

status=0
"$oak" @COMMAND@ </dev/null || status=$?
echo $status >../status
"$oak" status || :
)
attempt() {
    merge_in_oak
    # Its codes for a dirty work tree and for a conflict.
    case $(cat oak/status) in
        0) ending='done' ;;
        4 | 5) ending=stopped ;;
    esac
    rm -rf oak/branch/.oak && list_folder oak/branch >files
}
