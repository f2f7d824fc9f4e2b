import shutil
import subprocess

import pytest

from packages.user import ROOT, User, clean_environment


@pytest.fixture(scope="session")
def dist():
    """Finds the one package whose name matches a pattern."""
    subprocess.run([ROOT / "dev", "package"], env=clean_environment(), check=True)

    def find(pattern):
        (package,) = (ROOT / "dist").glob(pattern)
        return package

    return find


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture
def clone(user):
    """A repository of the working tree as it is now, committed or not."""
    folder = user.home / "polypool"
    listing = user.run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "Snapshot")):
        user.run("git", *step, cwd=folder)
    return folder
