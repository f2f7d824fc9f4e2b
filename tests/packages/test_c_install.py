"""A C program against `cmake --install`, after the prefix has moved and the source is gone."""

import shlex
import shutil

import pytest

from packages.user import VERSION

pytestmark = pytest.mark.timeout(1800)


def test_c_program_builds_through_pkg_config_and_cmake(user, clone):
    build = clone / "build/release"
    user.run("cmake", "-S", clone, "-B", build, "-G", "Ninja")
    user.run("cmake", "--build", build)
    user.run("cmake", "--install", build, "--prefix", user.home / "first")
    shutil.rmtree(clone)
    prefix = (user.home / "first").rename(user.home / "moved here")

    user.run("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    user.run("cmake", "--build", "build")
    user.check_host("build/host")

    user.environment["PKG_CONFIG_PATH"] = str(prefix / "lib/pkgconfig")
    assert user.run("pkg-config", "--modversion", "polypool").strip() == VERSION
    flags = shlex.split(user.run("pkg-config", "--cflags", "--libs", "polypool"))
    user.run("cc", "host.c", "-o", "host", *flags)
    user.check_host("./host")

    user.add_to_path(prefix / "bin")
    user.check_command(bundles_libuv=False)
