#!/usr/bin/env bash
# Explores every state of channel.pml, with and without a death, and then with each seeded bug.
set -euo pipefail
model=$(dirname "$(readlink -f "$0")")/channel.pml
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

explore() {
  local definition=$1 errors=$2
  spin "-D$definition" -a "$model" >spin.log || { cat spin.log && return 1; }
  cc -w -DSAFETY -o pan pan.c
  ./pan -m1000000 >pan.log
  printf '%-28s %8s states  %s\n' "$definition" "$(awk '/states, stored/ { print $1 }' pan.log)" \
    "$(sed -n 's/^pan:1: \(.*\) (at depth.*/found: \1/p' pan.log)"
  if ! grep -q "errors: $errors$" pan.log || grep -q 'too small\|out of memory' pan.log; then
    cat pan.log
    return 1
  fi
}

explore CORRECT 0
explore DEATH 0
grep -o 'BUG_[A-Z_]\+' "$model" | sort -u | while read -r bug; do explore "$bug" 1; done
