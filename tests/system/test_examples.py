"""The programs in examples/, and the code in the README."""

import json
import math
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from hosts import BUILT
from processes import server_stats
from support import ROOT, eventually, fails

EXAMPLES = ROOT / "examples"
SUMMARY = "78498 primes, similarity 0.62, 4 words\n"


def output(*command, cwd=EXAMPLES):
    return subprocess.check_output(command, cwd=cwd, text=True)


def get(url):
    with build_opener(ProxyHandler({})).open(url) as response:
        return json.load(response)


@pytest.mark.parametrize(
    "command, expected",
    [
        (["node", "../node/main.mjs"], SUMMARY),
        ([sys.executable, "../python/main.py"], SUMMARY),
        (["lua5.4", "../lua/main.lua"], SUMMARY),
        (["../shell/main.sh"], "78498\n0.62\n2\n4\n"),
        ([BUILT / "example_c"], "primes.js: 78498\nsimilarity.py: 0.62\nwords.lua: 4\n"),
        ([BUILT / "example_dlopen", "words.lua", '"a b"'], "2\n"),
    ],
    ids=["node", "python", "lua", "shell", "c", "dlopen"],
)
def test_each_host(command, expected):
    assert output(*command, cwd=EXAMPLES / "scripts") == expected


def test_demo():
    assert "all answers agree" in output("node", "demo/main.js")


def test_luv():
    assert sorted(re.findall(r"^\d+", output("lua5.4", "luv/main.lua"), re.M)) == [
        "168",
        "664579",
        "78498",
    ]


def test_markdown(tmp_path):
    (tmp_path / "a.md").write_text("# Title\n*é*")
    assert (
        output(sys.executable, "markdown/main.py", tmp_path / "a.md")
        == "<h1>Title</h1>\n<p><em>é</em></p>\n"
    )


def test_shared_image(tmp_path):
    summary = output(sys.executable, "shared-image/main.py", tmp_path / "set.pgm")
    header, pixels = (tmp_path / "set.pgm").read_bytes().split(b"\n", 1)
    assert (header, len(pixels), pixels.count(0)) == (b"P5 900 600 255", 900 * 600, 0)
    assert summary.startswith(f"{pixels.count(255)} of 540000 pixels")
    # The picture covers 3 × 2, and the set's area is a little over 1.5.
    assert pixels.count(255) / len(pixels) * 6 == pytest.approx(1.52, abs=0.03)


def test_plugins():
    names = ["discount.lua", "runaway.lua", "shipping.lua"]
    skipped, order = output(
        BUILT / "example_plugins", *names, cwd=EXAMPLES / "plugins"
    ).splitlines()
    assert skipped.startswith("skipped runaway.lua") and "timeout" in skipped
    assert json.loads(order) == {"items": 12, "cents": 5700}


def test_custom_runtime(new_pool, tmp_path):
    pool = new_pool(
        runtimes={"rpn": {"command": str(BUILT / "example_runtime"), "extensions": [".rpn"]}}
    )
    assert list(pool.map(EXAMPLES / "custom-runtime" / "fahrenheit.rpn", [100, -40, 0.5])) == [
        212,
        -40,
        32.9,
    ]
    (tmp_path / "bad.rpn").write_text("x +")
    with fails("TP_LOAD_FAILED", "needs two numbers"):
        pool.run(tmp_path / "bad.rpn", 1)


def test_http_server_answers_while_numpy_works(spawn):
    url = spawn("node", EXAMPLES / "http-numpy" / "server.js", "0").stdout.readline().strip()
    assert get(f"{url}/spectrum?size=50") == pytest.approx(0.25 / math.sin(math.pi / 202) ** 2)
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as slow:
        slow.sendall(b"GET /spectrum?size=5000 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        eventually(lambda: get(f"{url}/health")["running"] == 1)
    eventually(lambda: get(f"{url}/health")["failed"] == {"TP_CANCELLED": 1})


def check_shared_server(url, name, clients):
    def stats():
        return json.loads(output("polypool", "stats", "--json", "--shared", name))

    def serve_some():
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(get, [f"{url}/1000000"] * 16)) == [{"primes": 78498}] * 16
        return len(stats()["clients"]) >= clients

    eventually(serve_some)
    assert len(stats()["pids"]) <= 2


def test_cluster(spawn, runtime_dir):
    server = spawn("node", EXAMPLES / "cluster" / "server.js", "0")
    check_shared_server(server.stdout.readline().strip(), "cluster-example", 4)


@contextmanager
def gunicorn(spawn, example, *flags):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        flags += ("--bind", f"fd://{listener.fileno()}", "--no-control-socket")
        server = spawn(
            "gunicorn", *flags, "app:app", cwd=EXAMPLES / example, pass_fds=[listener.fileno()]
        )
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.terminate()
            server.wait()


def test_gunicorn(spawn, runtime_dir):
    with gunicorn(spawn, "gunicorn", "--preload", "--workers", "4") as url:
        check_shared_server(url, "gunicorn-example", 3)


def test_eight_web_processes_share_one_model(spawn, runtime_dir):
    def stats():
        return server_stats("model-example")

    with (
        gunicorn(spawn, "shared-model", "--workers", "8") as url,
        ThreadPoolExecutor(16) as threads,
    ):
        eventually(lambda: stats() and len(stats()["clients"]) == 8)
        answers = threads.map(get, [f"{url}/5.1,3.5,1.4,0.2", f"{url}/6.9,3.1,5.9,2.3"] * 24)
        assert [answer["species"] for answer in answers] == ["setosa", "virginica"] * 24
        pids = [*stats()["clients"], *stats()["pids"]]
        assert sum("sklearn" in Path(f"/proc/{pid}/maps").read_text() for pid in pids) == 1


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_code_in_the_manual(page, tmp_path):
    """A block that starts with a file's name in a comment is saved. A console block is replayed."""
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if named := re.match(r"(?://|#|--) ([\w.]+\.\w+)\n", code):
            (tmp_path / named[1]).write_text(code)
        elif language == "console":
            for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.M):
                assert output("bash", "-c", command, cwd=tmp_path) == expected, command
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / target).exists(), target
