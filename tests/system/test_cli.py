"""`polypool run` and `polypool map`."""

import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import LUA, PYTHON, each_language


def cli(*arguments, input=b""):
    done = subprocess.run(["polypool", *arguments], input=input, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_run():
    assert cli("run", LUA) == (0, "null\n", "")
    assert cli("run", LUA, "-5") == (0, "-5\n", "")
    assert cli("run", LUA, "-", input=b'\xef\xbb\xbf{"a":\r\n[1]}\r\n') == (0, '{"a":[1]}\n', "")
    assert cli("run", LUA, '"a b"', "--raw", "--timeout", "30", "--no-expansion") == (
        0,
        "a b\n",
        "",
    )
    assert cli("run", LUA, "2", "--name", "report", "--progress") == (0, '"done"\n', "1\n2\n")
    assert (
        cli("run", LUA, "--name", "setup_data", "--worker-data", '{"a":1}', "--preload", LUA)[1]
        == '{"a":1}\n'
    )
    status, items, _ = cli("run", LUA, "40", "--name", "numbers", "--stream")
    assert (status, items.split()) == (1, [str(n) for n in range(1, 41)])


def test_env():
    flags = ["--name", "env", "--env", "FIRST=a=b", "--env", "SECOND="]
    assert cli("map", LUA, *flags, "--lines", input=b"FIRST\nSECOND") == (0, '"a=b"\n""\n', "")


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["run", PYTHON, '"boom"', "--name", "fail"], 1, r"ValueError: boom\nTraceback"),
        (["run", LUA, "{oops"], 1, "TP_BAD_VALUE: arg"),
        (["run", LUA, "--core-workers", "many"], 2, "--core-workers must be an integer"),
        (["run", LUA, "--timeout", "-1"], 2, "--timeout must be seconds"),
        (["run", LUA, "--env", "NAME"], 2, "--env takes NAME=VALUE"),
        (["run"], 2, "script is required"),
        (["map", LUA, "absent.jsonl"], 2, "cannot open absent.jsonl"),
        (["map", LUA, "/"], 1, "Is a directory"),
        ([], 2, "Usage"),
        (["help", "mop"], 2, 'there is no command "mop"'),
        (["run", LUA, "--max-memory", "5X"], 2, "--max-memory must be"),
        (["run", LUA, "--worker-data", "[" * 60000 + "]" * 60000], 2, "nested deeper"),
        (["serve", "--linger", "soon"], 2, "--linger must be a time"),
        (["map", LUA, "--window", "0"], 2, "--window"),
        (["map", LUA, "--raw", "--keep-going"], 2, "--raw excludes --keep-going"),
        (["map", LUA, "--lines", "-0"], 2, "--lines excludes --null"),
        (["map", LUA, "-", "-"], 2, "named twice"),
    ],
)
def test_failures_go_to_stderr(arguments, status, message):
    outcome = cli(*arguments)
    assert outcome[:2] == (status, "") and re.search(message, outcome[2]), outcome


@each_language
def test_stdout_holds_only_results(script):
    status, output, errors = cli(
        "map", script, "--name", "chatter", "--core-workers", "1", input=b"1\n2\n"
    )
    assert (status, output, errors.count("x" * 99)) == (0, '""\n""\n', 3)


@pytest.mark.parametrize(
    "text", [b"1\n2\n", b"1\r2\r", b"1\r\n2\r\n", b"\xef\xbb\xbf1\n2", b"\n1\n \t\r\n\n2\n\n"]
)
def test_map_reads_files_as_people_save_them(text, tmp_path):
    (tmp_path / "in put.jsonl").write_bytes(text)
    assert cli("map", LUA, tmp_path / "in put.jsonl") == (0, "1\n2\n", "")
    assert cli("map", LUA, "--lines", input=text) == (0, '"1"\n"2"\n', "")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("flags", [[], ["--lines"], ["--lines", "--keep-going"]])
def test_map_refuses_wide_text(encoding, flags):
    for text in ["1\n2\n", "\n1\n", "日本\n語\n"]:
        status, output, errors = cli("map", LUA, *flags, input=text.encode(encoding))
        assert (status, output) == (1, "") and encoding[:6].upper() in errors, text


def test_habits():
    assert "--resume" in cli("help", "map")[1] and "stats" in cli("help")[1]
    flags = ["-j", "1", "--timeout", "2m", "--max-idle-time", "500ms", "--max-memory", "1.5G"]
    assert cli("run", LUA, "1", *flags) == (0, "1\n", "")
    assert "of 1024" in cli("run", LUA, f'"{"x" * 2000}"', "--max-value-size", "1K")[2]
    assert "20 ms" in cli("run", LUA, '"/"', "--name", "endless", "--timeout", "20ms")[2]


def test_raw_prints_bytes():
    encode = ["run", Path(__file__).parent / "scripts/logged.py", '"ab"', "--name", "encode"]
    assert cli(*encode, "--raw") == (0, "a\0b\0", "")
    assert "--raw prints them" in cli(*encode)[2]


def test_map_reads_several_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").write_text("1\n2")
    Path("empty").touch()
    Path("b").write_text("\ufeff5\n3\n")
    files = ["a", "empty", "-", "b", "--name", "picky"]
    status, output, errors = cli("map", LUA, *files, input=b"4")
    assert (status, output) == (1, "2\n4\n8\n10\n") and errors.startswith("polypool: b:2: ")
    labelled = cli("map", LUA, *files, "--keep-going")[1].splitlines()
    assert json.loads(labelled[2]) == {"file": "b", "line": 1, "value": 10}


def test_map_window_bounds_what_runs_behind_a_slow_line(spawn, gates, tmp_path):
    slow, quick, beyond = gates(), gates(), gates()
    (tmp_path / "in").write_text(f"{slow.path}\n{quick.path}\n{beyond.path}\n")
    flags = ["--lines", "--name", "hold", "-j3", "--window", "2"]
    process = spawn("polypool", "map", LUA, tmp_path / "in", *flags)
    slow.reached()
    quick.open()
    with pytest.raises(OSError, match="No such device"):
        os.open(beyond.path, os.O_WRONLY | os.O_NONBLOCK)
    slow.open()
    beyond.open()
    assert len(process.communicate()[0].split()) == 3


def test_map_takes_null_separated_names():
    assert cli("map", LUA, "-0", input=b"a\nb\r\0 \0c") == (0, '"a\\nb\\r"\n" "\n"c"\n', "")
    assert cli("map", LUA, "--lines", "--raw", input='é "x"\n'.encode()) == (0, 'é "x"\n', "")
    assert (
        "line 2: TP_BAD_VALUE: the line is not UTF-8"
        in cli("map", LUA, "--lines", input=b"a\n\xff\n")[2]
    )


def test_map_stops_at_the_first_failure_or_keeps_going():
    status, output, errors = cli("map", LUA, "--name", "picky", input=b"1\n\n2\n3\n4\n")
    assert (status, output) == (1, "2\n4\n") and errors.startswith(
        "polypool: line 4: TP_SCRIPT_ERROR"
    )
    status, output, _ = cli("map", LUA, "--name", "picky", "--keep-going", input=b"3\n{\n4\n")
    first, second, third = map(json.loads, output.splitlines())
    assert first == {
        "line": 1,
        "error": {"code": "TP_SCRIPT_ERROR", "message": "not three", "type": "RangeError"},
    }
    assert (status, second["error"]["code"], third) == (1, "TP_BAD_VALUE", {"line": 3, "value": 8})


@pytest.mark.parametrize("text", [b"plain words\n", b"[\n  1,\n  2\n]\n"])
def test_map_says_what_a_line_must_be(text):
    status, output, errors = cli("map", LUA, input=text)
    assert (status, output) == (1, "") and "one whole JSON value; --lines takes" in errors


def test_map_refuses_an_endless_line():
    status, _, errors = cli("map", LUA, "/dev/zero", "--max-value-size", "100000")
    assert status == 1 and "line 1 is longer" in errors


def test_map_answers_while_its_input_is_open_and_ends_quietly_on_a_closed_pipe(spawn):
    process = spawn("polypool", "map", LUA)
    print(1, file=process.stdin, flush=True)
    assert process.stdout.readline() == "1\n"
    process.stdout.close()
    print(2, file=process.stdin, flush=True)
    assert (process.wait(), process.stderr.read()) == (-signal.SIGPIPE, "")


def test_map_unordered_with_a_progress_bar(spawn, gate, tmp_path):
    (tmp_path / "in").write_text(f"{gate.path}\n{LUA}\n")
    terminal, other_end = pty.openpty()
    arguments = ["--lines", "--name", "hold", "--core-workers", "2", "--unordered", "--keep-going"]
    process = spawn("polypool", "map", LUA, tmp_path / "in", *arguments, stderr=other_end)
    assert json.loads(process.stdout.readline())["line"] == 2
    shown = b""
    while not re.search(rb"\[#+ +\] +\d+% +1 done +[\d.]+/s +\d+:\d\d left", shown):
        shown += os.read(terminal, 1024)
    gate.open()
    assert process.wait() == 0
    os.close(terminal), os.close(other_end)


def test_the_bar_counts_what_finished_behind_a_slow_line(spawn, gate, tmp_path):
    (tmp_path / "in").write_text(f"{gate.path}\n" + f"{LUA}\n" * 30)
    terminal, other_end = pty.openpty()
    arguments = ["--lines", "--name", "hold", "-j2"]
    process = spawn("polypool", "map", LUA, tmp_path / "in", *arguments, stderr=other_end)
    shown = b""
    while b" 30 done" not in shown:
        shown += os.read(terminal, 1024)
    gate.open()
    assert process.wait() == 0
    os.close(terminal)
    os.close(other_end)


def test_map_memory_is_flat(spawn, tmp_path):
    def peak_kib(lines):
        (tmp_path / "in").write_text("".join(f'{{"a": {n}, "b": 1}}\n' for n in range(lines)))
        source = spawn("cat", tmp_path / "in", "-")
        process = spawn("polypool", "map", LUA, "--name", "add", stdin=source.stdout)
        assert all(int(process.stdout.readline()) == n + 1 for n in range(lines))
        return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])

    assert peak_kib(1_000_000) < peak_kib(100_000) + 1024
