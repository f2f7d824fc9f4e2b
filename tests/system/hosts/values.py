"""As values.js."""

import runpy
import sys
from pathlib import Path

import polypool

values = runpy.run_path(Path(__file__).parents[2] / "scripts" / "values.py")
for name, sample in values["samples"].items():
    try:
        values["verify"](name, polypool.run(sys.argv[1], sample, name=f"echo_{name}"))
        print(name, "ok")
    except polypool.PoolError as error:
        print(name, error.code)
