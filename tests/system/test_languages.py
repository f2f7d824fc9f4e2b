"""Which interpreter a script gets."""

import os
import shutil
import subprocess
import sys

import pytest

from hosts import FOLDER
from support import SCRIPTS, fails

KIND = "return function() return jit and 'LuaJIT' or _VERSION end"


def with_only(folder, *programs):
    for name in programs:
        (folder / name).symlink_to(shutil.which(name))
    return os.environ | {"PATH": str(folder)}


@pytest.mark.parametrize("extension", ["PY", "JS", "Lua"])
def test_an_extension_matches_in_any_case(new_pool, tmp_path, extension):
    script = shutil.copy(SCRIPTS / f"tasks.{extension.lower()}", tmp_path / f"ECHO.{extension}")
    assert new_pool(1).run(script, 7) == 7


def test_luajit_runs_only_the_scripts_that_name_it(new_pool, tmp_path):
    (tmp_path / "plain.lua").write_text(KIND)
    (tmp_path / "fast.lua").write_text("#!/usr/bin/env luajit\n" + KIND)
    pool = new_pool(1, preload=[tmp_path / "plain.lua"])
    assert pool.run(tmp_path / "plain.lua") == "Lua 5.4"
    assert pool.stats()["workers"] == {"lua": 1}
    assert pool.run(tmp_path / "fast.lua") == "LuaJIT"

    absent = new_pool(1, runtimes={"luajit": {"command": "absent-luajit"}})
    with fails("TP_LOAD_FAILED", "absent-luajit"):
        absent.run(tmp_path / "fast.lua")


@pytest.mark.parametrize(("program", "kind"), [("luajit", "LuaJIT"), ("lua5.2", "Lua 5.2")])
def test_the_only_lua_on_the_path_will_do(tmp_path, program, kind):
    (tmp_path / "kind.lua").write_text(KIND)
    source = "import polypool; print(polypool.Pool().run('kind.lua'))"
    environment = with_only(tmp_path, program)
    said = subprocess.check_output([sys.executable, "-c", source], cwd=tmp_path, env=environment)
    assert said.decode().strip() == kind


@pytest.mark.parametrize("lua", ["luajit", "lua5.1", "lua5.2", "lua5.3", "lua5.4"])
def test_the_global_pool_of_each_lua_is_torn_down_at_exit(tmp_path, lua):
    script = "return { main = os.time, __teardown__ = function() print 'farewell' end }"
    (tmp_path / "task.lua").write_text(script)
    for ending in ["", "os.exit(0)"]:
        command = [lua, "-e", f"assert(require('polypool').run 'task.lua') {ending}"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True) == "farewell\n"


def test_an_embedded_luajit_gets_no_other_lua(tmp_path):
    (tmp_path / "kind.lua").write_text(KIND)
    source = "arg = nil print(select(2, require('polypool').run 'kind.lua'))"
    command = [shutil.which("luajit"), "-e", source]
    said = subprocess.check_output(command, cwd=tmp_path, env=with_only(tmp_path, "lua5.4", "lua"))
    assert 'cannot find the lua interpreter "luajit"' in said.decode()


@pytest.mark.parametrize("host", ["luajit", "lua5.1"])
@pytest.mark.parametrize("language", ["lua", "js"])
def test_values_cross_in_a_lua_without_integers(host, language):
    def outcomes(program):
        command = [program, FOLDER / "values.lua", SCRIPTS / f"values.{language}"]
        return dict(map(str.split, subprocess.check_output(command, text=True).splitlines()))

    assert outcomes(host) | {"large_integers": "ok"} == outcomes("lua5.4")
