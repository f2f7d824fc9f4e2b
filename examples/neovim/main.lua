-- :Mistakes has Python look through the buffer, and fills the location list while you go on typing.
-- Load it with `nvim -S main.lua`. It needs polypool for Lua 5.1 on Neovim's package.path.
local polypool = require "polypool"

local script = (debug.getinfo(1, "S").source:match "^@(.*)/" or ".") .. "/mistakes.py"
script = vim.fn.fnamemodify(script, ":p")

local pool = assert(polypool.new())
local poll = vim.loop.new_poll(assert(pool:descriptor()))

-- The editor's API may not be used in a libuv callback, so the step is put off until it may.
local function watch()
  poll:start("r", function()
    poll:stop()
    vim.schedule(function()
      watch()
      pool:step()
    end)
  end)
end
watch()

local function find_mistakes(window, buffer)
  local lines = polypool.array(vim.api.nvim_buf_get_lines(buffer, 0, -1, false))
  vim.fn.setloclist(window, {})
  for _, mistake, err in pool:stream(script, lines, { await = true }) do
    if err then return vim.notify(tostring(err), vim.log.levels.ERROR) end
    vim.fn.setloclist(window, { { bufnr = buffer, lnum = mistake.line, text = mistake.text } }, "a")
  end
  vim.cmd "doautocmd <nomodeline> User MistakesDone"
end

vim.api.nvim_create_user_command("Mistakes", function()
  coroutine.wrap(find_mistakes)(vim.api.nvim_get_current_win(), vim.api.nvim_get_current_buf())
end, {})

vim.api.nvim_create_autocmd("VimLeavePre", {
  callback = function()
    poll:close()
    pool:close(0)
  end,
})
