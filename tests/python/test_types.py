"""What a type checker makes of calls."""

import re
import subprocess
from pathlib import Path

from support import ROOT


def test_mypy_refuses_the_wrong_calls_and_no_others():
    program = Path(__file__).parent / "typed_calls.py"
    lines = program.read_text().splitlines()
    wrong = {number for number, line in enumerate(lines, 1) if line.endswith("# wrong")}
    report = subprocess.run(["mypy", program], cwd=ROOT, capture_output=True, text=True).stdout
    assert set(map(int, re.findall(r"^\S+:(\d+): error", report, re.M))) == wrong, report
