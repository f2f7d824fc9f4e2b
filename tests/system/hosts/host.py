"""As host.js."""

import json
import sys

import polypool

for line in sys.stdin:
    script, name, arg = line.split("\t")
    try:
        print("TP_OK", json.dumps(polypool.run(script, json.loads(arg), name=name)), flush=True)
    except Exception as error:
        print(getattr(error, "code", "TP_SCRIPT_ERROR"), error, flush=True)
