#!/bin/sh
# `oak clone X.git DIR` runs `git clone`, imports from DIR/.git and then writes every file anew.
# A pointer to X.git gives it the same history without Git's copy and checkout.
if [ "$1 $#" = "clone 3" ]; then
    echo "gitdir: ../$2" >"$3/.git"
else
    PATH=${PATH#*:} exec git "$@"
fi
