"""Eight web processes share one copy of a model: gunicorn --workers 8 app:app

Then ask for /5.1,3.5,1.4,0.2, the measurements of an iris.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

import polypool

model = Path(__file__).with_name("model.py")

# Other scripts can use all four slots. Only one worker ever loads the model.
pool = polypool.Pool(shared="model-example", core_workers=4)


def app(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
    measurements = [float(part) for part in request["PATH_INFO"][1:].split(",")]
    species = pool.run(model, measurements, worker_limit=1)
    respond("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"species": species}).encode()]
