"""Release 0.1's examples, and C programs built with its headers, run on today's build."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import polypool
from polypool.paths import library
from support import ROOT

HERE = Path(__file__).parent
SUMMARY = "78498 primes, similarity 0.62, 4 words\n"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """As they were released. Before you change one of them in examples/, copy it to 0.1/."""
    folder = tmp_path_factory.mktemp("release") / "examples"
    folder.mkdir()
    (folder.parent / "core").symlink_to(ROOT / "core" / "batch")  # the demo's input
    for line in (HERE / "0.1.sums").read_text().splitlines():
        digest, name = line.split()
        source = HERE / "0.1" / name
        if not source.exists():
            source = ROOT / "examples" / name
        assert hashlib.sha256(source.read_bytes()).hexdigest().startswith(digest), name
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, folder / name)
    return folder


def output(folder, *command):
    return subprocess.check_output(command, cwd=folder, text=True)


def built(source):
    program = source.with_suffix("")
    headers = ROOT / "tests" / "abi" / "0.1"
    subprocess.run(["cc", "-I", headers, source, library, "-o", program], check=True)
    return program


def test_each_host(examples):
    scripts = examples / "scripts"
    assert output(scripts, "node", "../node/main.mjs") == SUMMARY
    assert output(scripts, sys.executable, "../python/main.py") == SUMMARY
    assert output(scripts, "lua5.4", "../lua/main.lua") == SUMMARY
    assert output(scripts, "../shell/main.sh") == "78498\n0.62\n2\n4\n"
    counts = re.findall(r"^\d+", output(examples, "lua5.4", "luv/main.lua"), re.M)
    assert sorted(counts) == ["168", "664579", "78498"]


def test_the_demo(examples):
    assert "all answers agree" in output(examples, "node", "demo/main.js")


def test_c_programs(examples):
    scripts = examples / "scripts"
    answers = "primes.js: 78498\nsimilarity.py: 0.62\nwords.lua: 4\n"
    assert output(scripts, built(examples / "c/main.c")) == answers
    assert output(scripts, built(examples / "dlopen/main.c"), "words.lua", '"a b"') == "2\n"
    plugins = [built(examples / "plugins/main.c"), "discount.lua", "runaway.lua", "shipping.lua"]
    order = output(examples / "plugins", *plugins).splitlines()[-1]
    assert json.loads(order) == {"items": 12, "cents": 5700}


def test_a_runtime_in_c(examples):
    runtime = {"command": str(built(examples / "custom-runtime/runner.c")), "extensions": [".rpn"]}
    with polypool.Pool(runtimes={"rpn": runtime}) as pool:
        assert list(pool.map(examples / "custom-runtime/fahrenheit.rpn", [100, -40])) == [212, -40]
