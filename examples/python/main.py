from pathlib import Path

import polypool

scripts = Path(__file__).parent.parent / "scripts"

with polypool.Pool() as pool:
    primes = pool.submit(scripts / "primes.js", {"below": 1_000_000})
    similarity = pool.submit(scripts / "similarity.py", ["kitten", "sitting"])
    words = pool.run(scripts / "words.lua", "one pool for all", timeout=5)
    print(f"{primes.result()} primes, similarity {similarity.result()}, {words} words")
