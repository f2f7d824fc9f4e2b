"""docs/debugging.md, beyond the recipes that the test of the manual replays."""

import re
import subprocess

from support import ROOT


def test_nodes_debugger_stops_in_an_inline_task(spawn, tmp_path):
    page = (ROOT / "docs" / "debugging.md").read_text()
    for code, name in re.findall(r"^```js\n(// (\S+)\n.*?)^```", page, re.M | re.S):
        (tmp_path / name).write_text(code)
    debugger = spawn("node", "inspect", "--port=0", "debug.js", cwd=tmp_path)

    def answer(prompt, command):
        next(line for line in debugger.stdout if re.search(prompt, line))
        print(command, file=debugger.stdin, flush=True)

    answer(r"new Pool\(", "cont")
    answer(r"> 4 .*debugger;", "exec sum * 2")
    answer(r"\b240\b", ".exit")
    assert debugger.wait() == 0


def test_coverage_follows_forked_workers(tmp_path):
    files = {
        "pyproject.toml": '[tool.coverage.run]\npatch = ["subprocess"]\ninclude = ["sign.py"]',
        "sign.py": "def main(n):\n  if n < 0:\n    return -1\n  return 1",
        "check.py": """if True:
            import polypool
            polypool.configure(start_method="forkserver", preload=["sign.py"], max_tasks_per_worker=1)
            assert [polypool.run("sign.py", n) for n in (-5, 5)] == [-1, 1]""",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for words in (["run", "check.py"], ["combine"], ["report", "--fail-under=100"]):
        assert subprocess.call(["coverage", *words], cwd=tmp_path) == 0
