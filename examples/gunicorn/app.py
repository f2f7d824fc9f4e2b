"""Four processes draw on one pool of two workers: gunicorn --preload --workers 4 app:app"""

import json
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

import polypool

script = Path(__file__).resolve().parent.parent / "scripts" / "primes.js"

# Made before gunicorn forks. Each child connects again by itself.
pool = polypool.Pool(shared="gunicorn-example", core_workers=2)


def app(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
    primes = pool.run(script, {"below": int(request["PATH_INFO"][1:])})
    respond("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"primes": primes}).encode()]
