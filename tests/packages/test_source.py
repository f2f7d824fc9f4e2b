"""Each package manager's build from source. The source is gone before anything runs."""

import shutil

import pytest

from packages.user import VERSION

pytestmark = pytest.mark.timeout(1800)


def luarocks_make(user, version="5.4"):
    return "luarocks", "--lua-version", version, "--tree", user.home / "rocks", "make"


def test_npm_from_git(user, clone):
    user.run("npm", "install", f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    user.check_host("node", "host.mjs")
    user.add_to_path(user.project / "node_modules/.bin")
    user.check_command(bundles_libuv=False)


def test_pip_from_git(user, clone):
    user.activate_venv()
    user.run("pip", "install", f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    user.check_host("python3", "host.py")
    user.check_command(bundles_libuv=False)


def test_pip_from_sdist(user, dist):
    user.activate_venv()
    user.run("pip", "install", "--no-cache-dir", dist(f"polypool-{VERSION}.tar.gz"))
    user.check_host("python3", "host.py")
    user.check_command(bundles_libuv=False)


@pytest.mark.parametrize(("version", "hosts"), [("5.4", ["lua5.4"]), ("5.1", ["lua5.1", "luajit"])])
def test_luarocks_make(user, clone, version, hosts):
    user.run(*luarocks_make(user, version), cwd=clone)
    shutil.rmtree(clone)
    user.use_rocks(user.home / "rocks", version)
    for host in hosts:
        user.check_host(host, "host.lua")
    user.check_command(bundles_libuv=False)


def test_npm_names_missing_tools(user, clone):
    user.environment["CXX"] = "absent-c++"
    assert "needs these tools: g++" in user.fails("npm", "install", f"git+{clone.as_uri()}")


def test_pip_names_a_missing_compiler(user, clone):
    user.activate_venv()
    user.environment["CXX"] = "absent-c++"
    assert "Could not find" in (said := user.fails("pip", "install", f"git+{clone.as_uri()}"))
    assert "CXX: absent-c++" in said


def test_luarocks_names_missing_tools(user, clone):
    user.environment["CXX"] = "absent-c++"
    assert "needs these tools: g++" in user.fails(*luarocks_make(user), cwd=clone)


def test_every_missing_tool_is_named_at_once(user, clone):
    user.keep_only("sh")
    said = user.fails("sh", "tools/build-from-source.sh", "js", cwd=clone)
    assert "needs these tools: cmake g++ make" in said


def test_dev_says_what_to_install_where_there_is_no_apt(user, clone):
    user.keep_only("bash", "dirname", "readlink", "sed")
    said = user.fails(clone / "dev", "build")
    assert "install these yourself: c++ cmake ninja pkg-config" in said
    assert "brew install" in said


def test_required_language_stops_the_build_and_another_only_warns(user, clone):
    (user.home / "lua.h").write_text("#define LUA_VERSION_NUM 500\n")
    configure = ("cmake", "-S", clone, "-B", clone / "build", f"-DLUA_INCDIR={user.home}")
    done = user.attempt(*configure)
    assert done.returncode == 0
    assert "cannot run lua scripts" in done.stderr
    assert "needs the headers of Lua 5.4" in user.fails(*configure, "-DPOLYPOOL_REQUIRE=lua")
