"""What `./dev package` builds, installed on a PATH that has no compiler."""

import json
import re

import pytest

from packages.user import VERSION

pytestmark = pytest.mark.timeout(1800)


def test_npm_tarball(user, dist):
    user.keep_only("npm")
    user.run("npm", "install", "--ignore-scripts", dist(f"polypool-{VERSION}.tgz"))
    user.check_host("node", "host.mjs")
    user.add_to_path(user.project / "node_modules/.bin")
    user.check_command(bundles_libuv=True)
    user.check_paths("node", "-p", "Object.values(require('polypool/paths')).join('\\n')")

    manifest = json.loads((user.project / "node_modules/polypool/package.json").read_text())
    assert "scripts" not in manifest
    assert re.fullmatch(r">=2\.\d+", manifest["engines"]["glibc"])


def test_npm_tarball_installed_globally(user, dist):
    user.keep_only("npm", "sh")
    prefix = user.home / "global"
    user.run("npm", "install", "--global", "--prefix", prefix, dist(f"polypool-{VERSION}.tgz"))
    user.add_to_path(prefix / "bin")
    user.check_command(bundles_libuv=True)


def test_wheel(user, dist):
    user.keep_only()
    user.activate_venv()
    user.run("pip", "install", dist(f"polypool-{VERSION}-cp311-abi3-manylinux_2_*.whl"))
    user.check_host("python3", "host.py")
    user.check_paths(
        "python3", "-c", "from polypool.paths import *; print(library); print(include)"
    )
    user.check_command(bundles_libuv=True)


def test_rock(user, dist):
    tree = user.home / "rocks"
    luarocks = ("luarocks", "--lua-version", "5.4", "--tree", tree)
    user.run(*luarocks, "install", dist(f"polypool-{VERSION}-1.linux-*.rock"))
    with_tools = user.environment.copy()
    user.keep_only()
    user.use_rocks(tree)
    user.check_host("lua5.4", "host.lua")
    user.check_command(bundles_libuv=True)

    user.environment = with_tools
    user.run(*luarocks, "remove", "polypool")
    assert [path for path in tree.rglob("*") if path.is_file() and path.name != "manifest"] == []


def test_tarball(user, dist):
    user.run("tar", "-xf", dist(f"polypool-{VERSION}-linux-*.tar.gz"), "-C", user.home)
    (prefix,) = user.home.glob("polypool-*")
    user.keep_only()
    user.add_to_path(prefix / "bin")
    user.check_command(bundles_libuv=True)


def test_deb(user, dist):
    deb = dist(f"polypool_{VERSION}_*.deb")
    assert "libuv1" in user.run("dpkg-deb", "--field", deb, "Depends")
    assert "Inst polypool" in user.run("apt-get", "--simulate", "install", deb)
    user.run("dpkg-deb", "--extract", deb, user.home / "root")
    assert (user.home / "root/usr/include/polypool.h").exists()
    user.keep_only()
    user.add_to_path(user.home / "root/usr/bin")
    user.check_command(bundles_libuv=False)
