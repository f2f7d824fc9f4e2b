#!/usr/bin/env bash
# As map.js.
seq 0 $(($2 - 1)) |
  polypool map "$1" --keep-going --core-workers 2 --worker-data "$3" --timeout "$4" --retries "$5" 2>/dev/null |
  sed -E 's/.*("value":|"code":")([0-9A-Z_]+).*/\2/'
