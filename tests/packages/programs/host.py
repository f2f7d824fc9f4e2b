import polypool
from polypool.dask import Script

for script in ["double.js", "double.py", "double.lua"]:
    print(polypool.run(script, 21))

assert polypool.run(lambda: 2 + 2) == 4
assert Script("double.lua")(2) == 4
