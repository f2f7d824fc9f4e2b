"""As share.js."""

import sys

import polypool

script, size = sys.argv[1], int(sys.argv[2])
pool = polypool.global_pool()
table = pool.share({"name": "table", "bytes": b"\1" * (size - 1) + b"\2"})


def describe(number):
    return pool.run(script, {"id": number, "inside": [table]}, name="describe")


print(describe(7))
pool.run(script, table, name="scribble")
print(describe(8))

counts = pool.share(bytearray(100), writable=True)
counts.value[0] = 40
items = [{"bytes": counts, "index": index} for index in range(100)]
list(pool.options(name="increment").map(script, items))
print(*bytes(counts.value), flush=True)

input()
table.close()
counts.close()
try:
    print(describe(9), flush=True)
except polypool.PoolError as error:
    print(error, flush=True)
sys.stdin.read()
