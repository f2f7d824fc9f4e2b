"""The wheel and the npm packages, as tools/windows.sh has installed them."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from windows.common import FOLDER, output_of

pytestmark = pytest.mark.timeout(300)

INSTALLED = Path(os.environ["INSTALLED"])


@pytest.fixture
def project(monkeypatch):
    """Nothing leads to the built tree."""
    folders = [folder for folder in os.get_exec_path() if "\\runtime\\" not in folder]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.delenv("NODE_PATH")
    monkeypatch.delenv("PYTHONPATH")
    shutil.copytree(FOLDER.parent / "packages" / "programs", INSTALLED, dirs_exist_ok=True)
    monkeypatch.chdir(INSTALLED)


def test_the_wheel_in_a_virtual_environment(project, tmp_path):
    output_of(sys.executable, "-m", "venv", "--system-site-packages", tmp_path)
    scripts = tmp_path / "Scripts"
    (wheel,) = (FOLDER.parents[1] / "dist" / "wheels").glob("*win_amd64.whl")
    output_of(scripts / "python", "-m", "pip", "install", "--no-index", "--no-compile", wheel)
    assert output_of(scripts / "python", "host.py").split() == ["42"] * 3
    assert output_of(scripts / "polypool", "run", "double.lua", "21") == "42\n"

    same_venv = "import polypool, sys; print(polypool.run(lambda: sys.prefix) == sys.prefix)"
    assert output_of(scripts / "python", "-c", same_venv) == "True\n"


def test_the_npm_packages(project):
    assert output_of("node", "host.mjs").split() == ["42"] * 3
    assert Path(output_of("node", "-p", "require('polypool/paths').library").strip()).is_file()
    command = "node_modules/polypool/bindings/node/command.js"
    assert output_of("node", command, "run", "double.py", "21") == "42\n"
