#!/usr/bin/env bash
# As host.js.
while IFS=$'\t' read -r script name arg; do
  if output=$(polypool run --name "$name" "$script" -- "$arg" 2>&1 </dev/null); then
    echo "TP_OK $output"
  else
    output=${output#polypool: }
    output=${output%%$'\n'*}
    echo "${output/: / }"
  fi
done
