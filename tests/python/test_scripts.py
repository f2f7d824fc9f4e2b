"""How script files are found and loaded."""

import subprocess
import sys

import pytest

import polypool
from support import PYTHON, fails

DOUBLE = {
    "js": "module.exports = (n) => {\n  return n * 2;\n};\n",
    "py": "def main(n):\n    return n * 2\n",
    "lua": "return function(n)\n  return n * 2\nend\n",
}


@pytest.fixture(scope="module")
def pool():
    with polypool.Pool(1) as pool:
        yield pool


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write


@pytest.mark.parametrize("extension", DOUBLE)
def test_odd_names_a_bom_and_crlf(pool, write, extension):
    text = "\ufeff" + DOUBLE[extension].replace("\n", "\r\n")
    assert pool.run(write(f"a b/$(x);?#%20 'é😀\".{extension}", text), 4) == 8


@pytest.mark.parametrize(
    "extension, line",
    [("js", "/usr/bin/env node"), ("py", "/usr/bin/python3 -u"), ("lua", "/usr/bin/env lua5.4")],
)
def test_the_language_comes_from_the_first_line_or_the_option(pool, write, extension, line):
    assert pool.run(write("tool", f"#!{line}\n{DOUBLE[extension]}"), 4) == 8
    plain = write("plain.txt", DOUBLE[extension])
    with fails("TP_LOAD_FAILED", "language"):
        pool.run(plain)
    assert pool.run(plain, 4, language={"py": "python"}.get(extension, extension)) == 8


@pytest.mark.parametrize(
    "name, source",
    [
        ("a.cjs", "exports.default = async (n) => n * 2"),
        ("a.js", "module.exports = Promise.resolve((n) => n * 2)"),
        ("a.mjs", "const two = await Promise.resolve(2); export default (n) => n * two"),
        ("a.mjs", "export default Promise.resolve((n) => n * 2)"),
        (
            "a.mjs",
            "import { currentTask } from 'polypool'; export default (n) => currentTask() && n * 2",
        ),
        ("a.js", "module.exports = (n) => polypool.currentTask() && n * 2"),
        ("a.py", "import asyncio\nasync def main(n):\n await asyncio.sleep(0)\n return n * 2"),
        (
            "json.py",
            "import dataclasses\n@dataclasses.dataclass\nclass N: n: int\ndef main(n): return N(n * 2).n",
        ),
    ],
)
def test_ways_to_write_an_entry(pool, write, name, source):
    assert pool.run(write(name, source), 4) == 8


def test_npm_packages_and_module_packages(pool, write):
    write("package.json", '{"type": "module"}')
    write("node_modules/twice/index.js", "module.exports = (n) => n * 2")
    script = write("a.js", "import twice from 'twice'; export const named = twice")
    assert pool.run(script, 4, name="named") == 8


def test_timers_run_between_tasks(pool, write, gate):
    script = write(
        "a.js",
        "module.exports = (gate) => void setTimeout(() => require('fs').readFileSync(gate), 5)",
    )
    assert pool.run(script, gate.path) is None
    gate.open()


@pytest.mark.parametrize(
    "extension, helper, script",
    [
        ("js", "exports.name = '{}'", "module.exports = () => require('./helper').name"),
        ("py", "name = '{}'", "import helper\ndef main(_): return helper.name"),
        ("lua", "return '{}'", "local name = require 'helper' return function() return name end"),
    ],
)
def test_each_script_gets_its_own_neighbours(pool, write, extension, helper, script):
    for folder in ("first", "second"):
        write(f"{folder}/helper.{extension}", helper.format(folder))
        assert pool.run(write(f"{folder}/script.{extension}", script)) == folder


@pytest.mark.parametrize(
    "name, source, message",
    [
        ("a.js", "module.exports = (", "SyntaxError"),
        ("a.mjs", "import 'absent-package'", "absent-package"),
        ("a.js", "exports.other = 1", "exports no function"),
        ("a.py", "def main(:", "SyntaxError"),
        ("a.py", "import absent_package", "absent_package"),
        ("a.py", "", 'no function named "main"'),
        ("a.lua", "return function(", "expected"),
        ("a.lua", "require 'absent_package'", "absent_package"),
        ("a.lua", "return 5", "neither a function"),
    ],
)
def test_a_bad_script_fails_with_its_path_and_costs_no_worker(pool, write, name, source, message):
    script = write(name, source)
    with fails("TP_LOAD_FAILED", message) as caught:
        pool.run(script)
    assert str(script) in str(caught.value)
    workers = pool.stats()["pids"]
    with fails("TP_LOAD_FAILED"):
        pool.run(script)
    assert pool.stats()["pids"] == workers


def test_a_relative_path_follows_the_working_directory(pool, write, monkeypatch):
    for folder in ("first", "second"):
        monkeypatch.chdir(
            write(f"{folder}/a.lua", f"return function() return '{folder}' end").parent
        )
        assert pool.run("a.lua") == folder


def test_a_missing_or_broken_interpreter(new_private_pool):
    with fails("TP_LOAD_FAILED", 'cannot find the python interpreter "absent"'):
        new_private_pool(runtimes={"python": {"command": "absent"}}).run(PYTHON)
    with fails("TP_LOAD_FAILED", "[Uu]nknown option:? --absent"):
        new_private_pool(runtimes={"python": {"arguments": ["--absent"]}}).run(PYTHON)


def test_an_uncaught_error_is_the_cause_of_the_death(pool, write):
    script = write(
        "a.js",
        "module.exports = () => new Promise(() => setTimeout(() => { throw new TypeError('late') }))",
    )
    with fails("TP_WORKER_DIED", "TypeError: late"):
        pool.run(script)


def test_other_hosts_use_the_active_virtual_environment(write, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    script = write("a.py", "import sys\ndef main(_): return sys.prefix")
    assert subprocess.check_output(["polypool", "run", "--raw", script], text=True).strip() == str(
        tmp_path / "env"
    )
