#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../scripts"

polypool run primes.js '{"below": 1000000}'
polypool run similarity.py '["kitten", "sitting"]'
printf 'one pool\nfor all of them\n' | polypool map --lines words.lua
