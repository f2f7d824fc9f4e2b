"""The recipe of docs/debugging.md that is a dialogue. The manual's own test runs the others."""

import re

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
