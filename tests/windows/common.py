import os
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parent
SCRIPTS = {suffix: FOLDER / "scripts" / f"tasks.{suffix}" for suffix in ("js", "py", "lua")}

each_host = pytest.mark.parametrize("host", ["node", "python"])
each_script = pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)

# Spaces, what a shell or a code page would change, and a character beyond 16 bits.
ODD_NAME = "é 日本 😀 %PATH% ^&'(;,#"
ODD_WORDS = ["", "two words", 'a"b', "end\\", "end of\\", '\\"', "\t", "*", "^&|<>", ODD_NAME]


def output_of(*command, env=None, **options):
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(source, *arguments, **options):
    return output_of(sys.executable, "-X", "utf8", "-c", source, *arguments, **options)
