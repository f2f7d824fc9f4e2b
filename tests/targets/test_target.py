"""The packages that `./dev package TARGET` has built, for the target in TARGET."""

import json
import os
import re
import subprocess
import tarfile
import zipfile

import pytest

from packages.user import ROOT, VERSION, User

pytestmark = pytest.mark.timeout(300)

TARGET = os.environ["TARGET"]
# The wheel's tag, what `file` says of each binary, and npm's names for the system.
TAG, KIND, OS, CPU, LIBC = {
    "linux-x64": ("manylinux_2_28_x86_64", "ELF .*x86-64", "linux", "x64", "glibc"),
    "linux-arm64": ("manylinux_2_28_aarch64", "ELF .*aarch64", "linux", "arm64", "glibc"),
    "musl-x64": ("musllinux_1_2_x86_64", "ELF .*x86-64", "linux", "x64", "musl"),
    "macos-arm64": ("macosx_12_0_arm64", "Mach-O .*arm64", "darwin", "arm64", "none"),
    "macos-x64": ("macosx_12_0_x86_64", "Mach-O .*x86_64", "darwin", "x64", "none"),
    "windows-x64": ("win_amd64", r"PE32\+ .*x86-64", "win32", "x64", "none"),
}[TARGET]
WHEEL = ROOT / "dist" / "wheels" / f"polypool-{VERSION}-cp311-abi3-{TAG}.whl"
TARBALLS = sorted((ROOT / "dist" / "npm").glob("*.tgz"))
BINARIES = [
    "_native.*",
    "_runtime/bin/polypool*",
    "_runtime/lib/*polypool.*",
    "_runtime/lib/polypool/native/runner*",
    "_runtime/lib/polypool/lua/polypool/native54.*",
    "_runtime/lib/polypool/node/addon.node",
]


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def test_the_wheel_has_each_binary_for_its_system(tmp_path):
    zipfile.ZipFile(WHEEL).extractall(tmp_path)
    for pattern in BINARIES:
        paths = [path for path in (tmp_path / "polypool").glob(pattern) if path.suffix != ".pyi"]
        paths = [path for path in paths if path.suffix != ".a"]
        assert paths, pattern
        for path in paths:
            assert re.match(KIND, subprocess.check_output(["file", "-b", path], text=True)), path
            wanted = re.findall(rb"GLIBC_2\.(\d+)", path.read_bytes())
            assert max(map(int, wanted), default=0) <= 28, path


if OS == "darwin":

    def test_each_binary_finds_the_library_from_its_own_place(tmp_path):
        zipfile.ZipFile(WHEEL).extractall(tmp_path)
        for name, way in [
            ("_native.abi3.so", "_runtime/lib"),
            ("_runtime/bin/polypool", "../lib"),
            ("_runtime/lib/polypool/lua/polypool/native54.so", "../../../"),
        ]:
            content = (tmp_path / "polypool" / name).read_bytes()
            assert b"@rpath/libpolypool.0.dylib\0" in content, name
            assert f"@loader_path/{way}".rstrip("/").encode() in content, name


def test_npm_picks_this_binary_for_this_system_and_not_for_another(user):
    # So that there is a wrong one, whatever else has been built.
    stranger = user.home / "package"
    stranger.mkdir()
    manifest = {"name": "polypool-aix-ppc64", "version": VERSION, "os": ["aix"]}
    (stranger / "package.json").write_text(json.dumps(manifest))
    with tarfile.open(user.home / "aix.tgz", "w:gz") as archive:
        archive.add(stranger, "package")
    del user.environment["npm_config_cache"]
    system = [f"--os={OS}", f"--cpu={CPU}", f"--libc={LIBC}"]
    user.run(
        "npm",
        "install",
        "--no-audit",
        "--prefer-offline",
        "--save-optional",
        *system,
        *TARBALLS,
        user.home / "aix.tgz",
    )
    installed = sorted(path.name for path in user.project.glob("node_modules/polypool*"))
    assert installed == ["polypool", f"polypool-{TARGET}"]


if TARGET == "linux-x64":

    def test_the_wheel_runs_without_a_compiler(user):
        user.keep_only()
        user.activate_venv()
        user.run("pip", "install", WHEEL)
        user.check_host("python3", "host.py")
        assert user.run("polypool", "run", "double.lua", "21") == "42\n"

    def test_the_npm_packages_run_without_a_compiler(user):
        user.keep_only("npm")
        user.run("npm", "install", "--save-optional", "--ignore-scripts", *TARBALLS)
        user.check_host("node", "host.mjs")
        user.add_to_path(user.project / "node_modules/.bin")
        assert user.run("polypool", "run", "double.lua", "21") == "42\n"
        assert "TP_LOAD_FAILED" in user.fails("polypool", "run", "absent.lua", "21")
