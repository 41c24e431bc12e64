#!/bin/sh
# Runs `oak @COMMAND@` on a branch that holds `ours` of ./repo.git, while main holds `theirs`.
# Needs git and oak (@VERSION@). Set OAK to the absolute path of a binary that is not on PATH.
# The server of 0.102.1 lacks routes that its client needs: set OAK_SERVER to a later binary.
set -eu
# shellcheck disable=SC2046
unset $(git rev-parse --local-env-vars) GIT_NAMESPACE GIT_QUARANTINE_PATH
oak=${OAK:-oak}
repo=$PWD/repo.git
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
cd "$work"
mkdir home
export HOME="$work/home" OAK_AUTHOR=tester OAK_NO_UPDATE_CHECK=1 OAK_REMOTE=http://127.0.0.1:1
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
cd branch
mkdir -p .git/info
echo '* -text -ident -filter -working-tree-encoding' >.git/info/attributes
git read-tree --reset -u "$(git -C "$repo" rev-parse ours)"
rm -rf .git
"$oak" commit
"$oak" push --repo demo/merge

echo '--- oak @COMMAND@'
"$oak" @COMMAND@ </dev/null || echo "exit status $?"
echo '--- oak status'
"$oak" status
echo '--- work tree'
find . -path ./.oak -prune -o ! -type d -exec ls -ld {} \; -type f -exec cat {} \;
