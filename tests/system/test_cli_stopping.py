"""How `polypool map` stops, and how `--resume` takes up its work."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import LUA, eventually

HERE = Path(__file__).parent
SCRIPT = HERE / "scripts" / "logged.py"
RESUME = ("--resume", "journal")


class Job:
    """An input of numbered lines, and the runs of `polypool map` over it."""

    def __init__(self, spawn, flags):
        self.spawn = spawn
        self.flags = flags

    def write(self, count, special=None):
        tasks = ({"n": n, **(special or {}).get(n, {})} for n in range(1, count + 1))
        Path("in").write_text("".join(json.dumps(task) + "\n" for task in tasks))

    def start(self, *flags, **options):
        Path("log").write_text("")
        return self.spawn("polypool", "map", SCRIPT, "in", "-j2", *self.flags, *flags, **options)

    def run(self, *flags):
        return finish(self.start(*flags))

    def ran(self):
        return sorted(map(int, Path("log").read_text().split()))


def finish(process):
    output, errors = process.communicate()
    return process.returncode, [json.loads(line) for line in output.splitlines()], errors


def tens(*numbers):
    return [n * 10 for n in numbers]


def journaled():
    return Path("journal").read_text().count("\n") - 1


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOG", str(tmp_path / "log"))


@pytest.fixture
def job(spawn, folder):
    return Job(spawn, [])


@pytest.fixture(params=[[], ["--shared", "map"]], ids=["private", "shared"])
def any_job(request, spawn, folder, runtime_dir):
    return Job(spawn, request.param)


def test_nothing_starts_after_a_failure(any_job, gates):
    slow, failing = gates(), gates()
    any_job.write(300, {5: {"gate": slow.path}, 6: {"gate": failing.path, "needs": "absent"}})
    process = any_job.start()
    slow.reached()
    failing.open()
    slow_still_runs = process.poll() is None
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.3)
    slow.open()
    status, output, errors = finish(process)
    assert (slow_still_runs, status, output) == (True, 1, tens(1, 2, 3, 4, 5))
    assert any_job.ran() == [1, 2, 3, 4, 5, 6]
    assert errors.startswith("polypool: line 6: TP_SCRIPT_ERROR: ValueError: not yet")
    assert "succeeded: 5 (lines 1-5)\n  failed: 1 (line 6)\n" in errors


def test_quick_lines_before_a_failure_are_all_printed_and_the_summary_is_true(job):
    job.write(5000, {3000: {"needs": "absent"}})
    status, output, errors = job.run("--grace", "none")
    assert (status, output) == (1, tens(*range(1, 3000)))
    assert len(set(job.ran())) == len(job.ran())
    assert f"{len(job.ran()) - 1} succeeded, 1 failed, 0 cut off" in errors


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name)
def test_an_interrupt_keeps_the_grace_and_the_finished_work(any_job, gates, interrupt):
    first, second = gates(), gates()
    any_job.write(300, {2: {"gate": first.path}, 6: {"gate": second.path}})
    process = any_job.start("--grace", "1m", start_new_session=True)
    first.reached()
    second.reached()
    os.killpg(process.pid, interrupt)
    assert "stopping" in process.stderr.readline()
    first.open()
    second.open()
    status, output, errors = finish(process)
    # A shared pool's server may hear of the interrupt after its workers have gone on.
    ran = any_job.ran()
    assert ran == [1, 2, 3, 4, 5, 6] or (any_job.flags and len(ran) < 300)
    assert (status, output) == (-interrupt, tens(*ran))
    assert f"stopped by {interrupt.name}; {len(ran)} succeeded, 0 failed, 0 cut off" in errors


def test_what_outlasts_its_grace_is_cut_off(any_job, gate):
    any_job.write(4, {2: {"gate": gate.path}})
    process = any_job.start("--grace", "50ms", *RESUME)
    gate.reached()
    eventually(lambda: journaled() == 3)
    process.terminate()
    status, output, errors = finish(process)
    assert (status, output) == (-signal.SIGTERM, tens(1, 3, 4))
    assert "succeeded: 3 (lines 1, 3-4)\n  cut off: 1 (line 2)\n" in errors


def test_a_second_interrupt_does_not_wait(job, gate):
    job.write(1, {1: {"gate": gate.path}})
    process = job.start("--grace", "1h")
    gate.reached()
    eventually(lambda: process.terminate() or process.poll() is not None)
    assert "cut off: 1 (line 1)" in finish(process)[2]
    gate.abandoned()


def test_run_keeps_the_grace_too(spawn, folder, gate):
    task = json.dumps({"n": 1, "gate": gate.path})
    process = spawn("polypool", "run", SCRIPT, task, "--grace", "1m")
    gate.reached()
    process.terminate()
    assert "stopping" in process.stderr.readline()
    gate.open()
    assert finish(process)[:2] == (-signal.SIGTERM, [10])


def test_resume_tries_only_what_did_not_succeed(any_job):
    any_job.write(20, {3: {"needs": "fix"}, 17: {"needs": "fix"}})
    assert any_job.run(*RESUME, "--keep-going")[0] == 1
    Path("fix").touch()
    assert any_job.run(*RESUME) == (0, tens(*range(1, 21)), "")
    assert any_job.ran() == [3, 17]
    assert any_job.run(*RESUME) == (0, tens(*range(1, 21)), "")
    assert any_job.ran() == []


def test_resume_after_sigkill(job, gate):
    job.write(50, {2: {"gate": gate.path}})
    process = job.start(*RESUME)
    gate.reached()
    eventually(lambda: journaled() == 49)
    status, _, errors = finish(job.start(*RESUME))
    assert status == 2 and "another run is using it" in errors
    process.kill()
    gate.abandoned()
    os.unlink(gate.path)
    assert job.run(*RESUME) == (0, tens(*range(1, 51)), "")
    assert job.ran() == [2]


def test_a_journal_may_be_torn_anywhere(job):
    Path("in").write_text("11\n22\n")
    command = ["polypool", "map", LUA, "in", *RESUME, "-j1"]
    subprocess.check_output(command)
    whole = Path("journal").read_bytes()
    header = whole.index(b"\n")
    for size in [0, 9, header, header + 1, header + 9, len(whole) - 3, len(whole) - 1]:
        for garbage in {b"", b"\0" * 20 * (size > header)}:
            Path("journal").write_bytes(whole[:size] + garbage)
            assert subprocess.check_output(command) == b"11\n22\n"
            assert Path("journal").read_bytes() == whole


@pytest.mark.parametrize(
    "file, old, new, flags, reason",
    [
        ("in", '"n": 2', '"n": 7', [], "the input has changed"),
        ("in", '{"n": 3}\n', "", [], "the input has changed"),
        ("in", "", "", ["--name", "encode"], "it is for --name"),
        ("in", "", "", ["--lines"], 'it read the lines as "json"'),
        ("journal", "logged.py", "other.py", [], 'it is for the script "other.py"'),
        ("journal", '"version":1', '"version":2', [], "it has version 2"),
        ("journal", '"format"', "notes", [], "it is not a journal"),
        ("journal", '"value":', '"value":?', [], "its line 2 is damaged"),
    ],
)
def test_resume_refuses_other_work_and_touches_nothing(job, file, old, new, flags, reason):
    job.write(3)
    job.run(*RESUME)
    Path(file).write_text(Path(file).read_text().replace(old, new, 1))
    before = Path("journal").read_bytes()
    status, output, errors = job.run(*RESUME, *flags)
    assert (status, output, job.ran()) == (2, [], []) and reason in errors
    assert Path("journal").read_bytes() == before


def test_a_journal_of_version_1_is_read(folder):
    shutil.copy(HERE / "journals" / "version-1.jsonl", "journal")
    # The journal's results are not what the script gives, so they show what was skipped.
    done = subprocess.run(
        ["polypool", "map", LUA, "--raw", *RESUME], input=b"1\r\n\n2\n3\n4", capture_output=True
    )
    assert (done.stdout, done.stderr) == (b'{"kept":[1.0]}\n2\n\x00\xfffour\n', b"")


def test_resume_keeps_bytes(folder):
    command = ["polypool", "map", SCRIPT, "--name", "encode", "--lines", "--raw", *RESUME]
    for _ in range(2):
        assert subprocess.check_output(command, input=b"a\nb\n") == b"a\0b\0"
    assert journaled() == 2
