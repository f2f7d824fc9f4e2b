"""The example in examples/neovim, in the real editor."""

import json
import shutil

from support import ROOT

# Reports what the editor did with each line of its stdin, and the end of the search.
DRIVER = """
local channel
local function say(value) vim.fn.chansend(channel, vim.json.encode(value) .. "\\n") end
channel = vim.fn.stdioopen { on_stdin = function(_, lines)
  if lines[1] ~= "" then say(loadstring("return " .. lines[1])()) end
end }
vim.api.nvim_create_autocmd("User", { pattern = "MistakesDone", callback = function()
  say(vim.tbl_map(function(entry) return { entry.lnum, entry.text } end, vim.fn.getloclist(0)))
end })
"""


def test_the_editor_answers_while_python_works(spawn, gate, tmp_path):
    example = shutil.copytree(ROOT / "examples" / "neovim", tmp_path / "example")
    with open(example / "mistakes.py", "a") as script:
        script.write(f"open({str(gate.path)!r}).read()\n")
    (tmp_path / "driver.lua").write_text(DRIVER)
    (tmp_path / "kind.lua").write_text("return function() return jit ~= nil end")
    (tmp_path / "text").write_text("a worker, a worker\nand a wroker\n")
    scripts = ["-S", "example/main.lua", "-S", "driver.lua"]
    editor = spawn("nvim", "--headless", "--clean", "-n", *scripts, "text", cwd=tmp_path)

    def ask(expression):
        print(expression, file=editor.stdin, flush=True)
        return json.loads(editor.stdout.readline())

    assert ask("vim.fn.execute 'Mistakes'") == ""
    gate.reached()
    assert ask("vim.fn.execute 'normal Go typed' and vim.fn.getline(3)") == " typed"
    gate.open()
    assert json.loads(editor.stdout.readline()) == [[2, "wroker: did you mean worker?"]]
    assert ask("require('polypool').run 'kind.lua'") is True
    print("vim.cmd 'qall!'", file=editor.stdin, flush=True)
    assert editor.wait() == 0
    assert "rror" not in editor.stderr.read()
