"""polypool/bullmq, against a real Redis on a loopback port of its own."""

import json
import os
import socket
import subprocess
import uuid
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "scaling_out"


@pytest.fixture(scope="module")
def redis_port(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    folder = tmp_path_factory.mktemp("redis")
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout), "Redis did not start"
            yield port
        finally:
            server.kill()


@pytest.fixture
def run_job(redis_port):
    def run(script, data=None, *, attempts=1, cancel=False, per_job=False, **options):
        request = {
            "port": redis_port,
            "queueName": uuid.uuid4().hex,
            "script": script,
            "data": data,
            "options": options,
            "attempts": attempts,
            "cancel": cancel,
            "perJob": per_job,
        }
        command = ["node", FIXTURES / "run-job.js", json.dumps(request)]
        return json.loads(subprocess.check_output(command, timeout=30))

    return run


@pytest.mark.parametrize("script", ["square.js", "square.py", "square.lua"])
def test_result_completes_the_job(run_job, script):
    job = run_job(script, 12)
    assert (job["state"], job["returnvalue"]) == ("completed", 144)


def test_result_is_stored_without_loss(run_job, tmp_path):
    script = tmp_path / "tally.py"
    script.write_text(
        "from collections import Counter\n"
        "def main(_):\n"
        "    return [Counter([7, 7, 8]), 1700000000123456789, {1: 'a', '1': 'b'}]\n"
    )
    job = run_job(os.path.relpath(script, FIXTURES))
    assert job["returnvalue"] == [{"7": 2, "8": 1}, "1700000000123456789", [[1, "a"], ["1", "b"]]]


def test_progress_arrives_in_order_before_the_result(run_job):
    job = run_job("jobs.py", 200, name="count")
    assert job["progress"] == [{"step": step} for step in range(1, 201)]
    assert job["returnvalue"] == 200


def test_script_and_options_may_depend_on_the_job(run_job):
    job = run_job("jobs.py", 1, name="count", per_job=True)
    assert (job["returnvalue"], job["ranOnOwnPool"]) == (1, 1)


def test_failure_keeps_its_message_and_stack_and_is_retried(run_job):
    job = run_job("jobs.py", "no ink", name="fail", attempts=3)
    assert (job["state"], job["attemptsMade"]) == ("failed", 3)
    assert job["failedReason"] == "ValueError: no ink"
    assert 'jobs.py", line' in job["stacktrace"][0]


def test_thrown_text_becomes_the_reason(run_job):
    assert run_job("jobs.js", "100% %s", name="throwText")["failedReason"] == "100% %s"


@pytest.mark.parametrize(("script", "name"), [("jobs.py", "give_up"), ("jobs.js", "giveUp")])
def test_unrecoverable_error_is_not_retried(run_job, script, name):
    job = run_job(script, "no such user", name=name, attempts=3)
    assert (job["state"], job["attemptsMade"]) == ("failed", 1)
    assert "no such user" in job["failedReason"]


def test_timeout_fails_the_job(run_job):
    job = run_job("jobs.py", name="hang", timeout=100)
    assert job["state"] == "failed"
    assert "100 ms" in job["failedReason"]


def test_cancelling_the_job_stops_the_task(run_job):
    job = run_job("jobs.py", name="hang", cancel=True)
    assert (job["state"], job["failedReason"]) == ("failed", "the task was aborted")


def test_crash_costs_one_attempt(run_job, tmp_path):
    job = run_job("jobs.py", str(tmp_path / "crashed"), name="crash_once", attempts=2)
    assert (job["returnvalue"], job["attemptsMade"]) == ("recovered", 2)
