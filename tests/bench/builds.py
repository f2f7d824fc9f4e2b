"""The build of another commit, as a contender."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from groups import RELEASE, ROOT


def compile_commit(commit: str, folder: Path) -> None:
    source, archive = folder / "source", folder / "source.tar"
    shutil.rmtree(folder, ignore_errors=True)
    source.mkdir(parents=True)
    swig = Path(sys.executable).with_name("swig")
    tools = [f"-DPython_EXECUTABLE={sys.executable}", f"-DSWIG_EXECUTABLE={swig}"]
    build_type = "-DCMAKE_BUILD_TYPE=RelWithDebInfo"
    for command in (
        ["git", "-C", ROOT, "archive", "--output", archive, commit],
        ["tar", "-xf", archive, "-C", source],
        ["cmake", "-S", source, "-B", folder, "-G", "Ninja", build_type, *tools],
        ["cmake", "--build", folder, "-j", str(os.cpu_count())],
    ):
        subprocess.run(command, check=True, stdout=sys.stderr)


def environment_of(revision: str) -> dict[str, str]:
    """This process's environment, with that commit's build wherever it names the present one."""
    lookup = ["git", "-C", ROOT, "rev-parse", "--verify", "--end-of-options"]
    commit = subprocess.check_output([*lookup, revision + "^{commit}"], text=True).strip()
    folder = ROOT / "build" / "against" / commit
    if not (folder / "built").exists():
        compile_commit(commit, folder)
        (folder / "built").touch()
    return {name: value.replace(str(RELEASE), str(folder)) for name, value in os.environ.items()}
