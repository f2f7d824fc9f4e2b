"""Paths, arguments and variables arrive as they were written."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import polypool.paths
from support import LUA, TASKS, each_language, fails
from windows.common import ODD_NAME, ODD_WORDS, SCRIPTS, output_of, python

NEIGHBOURS = {
    ".js": ("module.exports = 42", "module.exports = () => require('./neighbour.js')"),
    ".py": ("answer = 42", "import neighbour\nmain = lambda _: neighbour.answer"),
    ".lua": (
        "return 42",
        'local answer = require "neighbour"\nreturn function() return answer end',
    ),
}


@pytest.mark.parametrize("suffix", NEIGHBOURS)
def test_each_spelling_of_a_path_finds_the_script(new_private_pool, tmp_path, monkeypatch, suffix):
    # Lua's search path cannot hold a semicolon on any system.
    folder = tmp_path / ODD_NAME.replace(";", "")
    folder.mkdir()
    script = folder / f"{ODD_NAME}{suffix}"
    (folder / f"neighbour{suffix}").write_text(NEIGHBOURS[suffix][0])
    script.write_text(NEIGHBOURS[suffix][1])
    monkeypatch.chdir(folder)
    pool = new_private_pool(1)
    for path in (
        script,
        script.as_posix(),
        script.name,
        f"..\\{folder.name}\\{script.name}",
        str(script).removeprefix(script.drive),
        script.drive + script.name,
        script.drive.lower() + str(script)[2:],
        f"\\\\?\\{script}",
    ):
        assert pool.run(path, None) == 42, path


@pytest.mark.parametrize("language", ["js", "py"])
def test_a_worker_has_its_hosts_arguments_variables_and_directory(tmp_path, language):
    folder = tmp_path / ODD_NAME
    folder.mkdir()
    host = folder / f"host.{language}"
    host.write_text(
        "require('polypool').run(process.env.SCRIPT, null, { name: 'likeness' })"
        ".then((seen) => console.log(JSON.stringify(seen)))"
        if language == "js"
        else "import json, os, polypool\n"
        "print(json.dumps(polypool.run(os.environ['SCRIPT'], None, name='likeness')))"
    )
    interpreter = "node" if language == "js" else sys.executable
    variables = {"SCRIPT": str(SCRIPTS[language]), "ODD": ODD_NAME}
    seen = output_of(interpreter, host, *ODD_WORDS, cwd=folder, env=variables)
    assert json.loads(seen) == [ODD_WORDS, ODD_NAME, str(folder)]


def test_an_interpreters_arguments_stay_text(new_private_pool):
    flags = [part for word in ODD_WORDS for part in ("-X", word)]
    pool = new_private_pool(1, exec_argv=flags)
    assert pool.submit(lambda: sys.orig_argv[1:-1]).result() == flags


@each_language
def test_a_variable_replaces_the_hosts_in_any_case(new_private_pool, monkeypatch, script):
    monkeypatch.setenv("POLYPOOL_TEST", "the host's")
    pool = new_private_pool(1, env={"Polypool_Test": "the pool's"})
    assert pool.run(script, "POLYPOOL_TEST", name="env") == "the pool's"


def test_a_missing_interpreter_is_named(new_private_pool):
    with fails("TP_LOAD_FAILED", "no-such-lua"):
        new_private_pool(1, runtimes={"lua": {"command": "no-such-lua"}}).run(LUA, 1)


def test_a_command_needs_no_extension(new_private_pool):
    command = str(Path(shutil.which("node")).with_suffix(""))
    assert new_private_pool(1, runtimes={"js": {"command": command}}).run(TASKS["js"], 7) == 7


def test_the_tree_works_from_an_odd_folder(tmp_path):
    # lua.exe opens its runner by a name in the system's code page.
    tree = tmp_path / ODD_NAME.encode("mbcs", "ignore").decode("mbcs").replace(";", "").replace(
        "?", ""
    )
    shutil.copytree(polypool.paths.library.parent.parent, tree)
    source = """if True:
        import polypool, polypool.paths, sys
        print(polypool.paths.library, *(polypool.run(script, 7) for script in sys.argv[1:]))"""
    seen = python(source, *TASKS.values(), env={"PYTHONPATH": str(tree / "lib/polypool/python")})
    assert seen == f"{tree / 'lib/polypool.dll'} 7 7 7\n"
    assert output_of(tree / "bin/polypool.exe", "run", LUA, f'"{ODD_NAME}"') == f'"{ODD_NAME}"\n'
