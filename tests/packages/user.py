"""Someone who has a shell and a project folder, and cannot see the checkout."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = json.loads((ROOT / "package.json").read_text())["version"]
LANGUAGES = ["js", "py", "lua"]

LEADS_TO_THE_CHECKOUT = {
    "LD_LIBRARY_PATH",
    "LUA_CPATH",
    "LUA_PATH",
    "NODE_OPTIONS",
    "NODE_PATH",
    "PKG_CONFIG_PATH",
    "PYTHONPATH",
    "VIRTUAL_ENV",
}


def clean_environment():
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in LEADS_TO_THE_CHECKOUT and not name.startswith("POLYPOOL_")
    }
    folders = environment["PATH"].split(os.pathsep)
    environment["PATH"] = os.pathsep.join(f for f in folders if not Path(f).is_relative_to(ROOT))
    return environment


class User:
    def __init__(self, home):
        self.home = home
        self.project = shutil.copytree(Path(__file__).parent / "programs", home / "project")
        (self.project / "package.json").write_text("{}")
        (home / "tmp").mkdir()
        self.environment = clean_environment() | {
            "TMPDIR": str(home / "tmp"),
            "npm_config_cache": str(home / "npm"),
            # Every build from source has the same flags, so only the first one compiles.
            "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
            "CCACHE_BASEDIR": str(home),
            "CXX": "c++",
        }

    def keep_only(self, *programs):
        """Leaves the interpreters and these on PATH. So there is no compiler."""
        folder = self.home / "programs"
        folder.mkdir()
        (folder / "python3").symlink_to(os.path.realpath(sys.executable))
        for name in ("node", "lua5.4", "luajit", *programs):
            (folder / name).symlink_to(shutil.which(name, path=self.environment["PATH"]))
        self.environment["PATH"] = str(folder)

    def add_to_path(self, folder):
        self.environment["PATH"] = f"{folder}{os.pathsep}{self.environment['PATH']}"

    def attempt(self, *command, cwd=None):
        return subprocess.run(
            command,
            cwd=cwd or self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )

    def run(self, *command, cwd=None):
        done = self.attempt(*command, cwd=cwd)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def fails(self, *command, cwd=None):
        done = self.attempt(*command, cwd=cwd)
        assert done.returncode != 0, done.stdout
        # CMake wraps its messages.
        return " ".join((done.stdout + done.stderr).split())

    def activate_venv(self):
        self.run("python3", "-m", "venv", self.home / "venv")
        self.add_to_path(self.home / "venv/bin")

    def use_rocks(self, tree, version="5.4"):
        sources = f"{tree}/share/lua/{version}"
        self.environment["LUA_PATH"] = f"{sources}/?.lua;{sources}/?/init.lua"
        self.environment["LUA_CPATH"] = f"{tree}/lib/lua/{version}/?.so"
        self.add_to_path(tree / "bin")

    def check_host(self, *command):
        assert self.run(*command).split() == ["42"] * len(LANGUAGES)

    def check_paths(self, *command):
        told = [self.run("polypool", "config", flag).strip() for flag in ("--library", "--include")]
        assert self.run(*command).splitlines() == told

    def check_c_against_the_package(self):
        def compile_with(flags, *arguments):
            words = shlex.split(self.run("polypool", "config", *flags))
            # The user's own PATH may have no compiler.
            subprocess.run(
                ["cc", *arguments, *words], cwd=self.project, env=clean_environment(), check=True
            )

        compile_with(["--cflags"], "-shared", "-fPIC", "double.c", "-o", "double.so")
        assert self.run("polypool", "run", "double.so", "21") == "42\n"
        compile_with(["--cflags", "--libs"], "host.c", "-o", "host")
        self.check_host("./host")

    def check_command(self, *, bundles_libuv):
        assert VERSION in self.run("polypool", "--version")
        for language in LANGUAGES:
            assert self.run("polypool", "run", f"double.{language}", "21") == "42\n"
        assert self.run("polypool", "run", "--language", "luajit", "double.lua", "21") == "42\n"

        self.check_c_against_the_package()

        loaded = json.loads(self.run("polypool", "run", "double.py", "--name", "libraries"))
        own = sorted(Path(path).name for path in loaded if Path(path).is_relative_to(self.home))
        assert len(loaded) == 2, loaded
        assert own[0] == "libpolypool.so.0"
        assert (len(own) == 2) == bundles_libuv, loaded

        # The library starts a shared pool's server through the command that lies beside it.
        shared = ("--shared", f"packages-{os.getpid()}")
        try:
            assert self.run("polypool", "run", *shared, "double.lua", "21") == "42\n"
        finally:
            self.attempt("polypool", "stop", *shared)
