"""As map.js."""

import json
import sys

import polypool

script, count, data, timeout, retries = sys.argv[1:]
polypool.configure(core_workers=2, worker_data=json.loads(data))
pool = polypool.global_pool().options(settle=True, timeout=float(timeout), retries=int(retries))
for _, value, error in pool.map(script, range(int(count))):
    print(getattr(error, "code", "TP_SCRIPT_ERROR") if error else value)
