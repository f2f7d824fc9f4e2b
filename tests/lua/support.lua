-- What the specs share. They run under each kind of Lua.
local polypool = require "polypool"
local uv = require "luv"

local scripts = uv.fs_realpath "tests/scripts"
local support = { JS = scripts .. "/tasks.js", PYTHON = scripts .. "/tasks.py", LUA = scripts .. "/tasks.lua" }
local directory, gates, pools, shared_names, watchdog
local pools_shared = 0

local function execute(program, ...)
  local code
  local process = uv.spawn(program, { args = { ... } }, function(exit_code) code = exit_code end)
  repeat
    uv.run "once"
  until code
  process:close()
  return code
end

function support.begin_test()
  directory = assert(uv.fs_mkdtemp(uv.os_tmpdir() .. "/polypool-test-XXXXXX"))
  gates, pools, shared_names = {}, {}, {}
  -- busted has no deadlines. This ends the run unless its pipe gets a line within a minute.
  watchdog = io.popen(("exec bash -c 'read -t 60; (($? < 128)) || kill %d'"):format(uv.os_getpid()), "w")
end

function support.end_test()
  for _, pool in ipairs(pools) do
    pool:close(0)
  end
  for _, name in ipairs(shared_names) do
    execute("polypool", "stop", "--shared", name)
  end
  execute("rm", "-r", directory)
  watchdog:write "\n"
  watchdog:close()
  uv.run "nowait"
end

function support.new_pool(options)
  pools[#pools + 1] = assert(polypool.new(options))
  return pools[#pools]
end

function support.new_shared_name()
  pools_shared = pools_shared + 1
  shared_names[#shared_names + 1] = ("lua-%d-%d"):format(uv.os_getpid(), pools_shared)
  return shared_names[#shared_names]
end

-- Makers of both kinds of pool, by name.
support.KINDS = {
  private = support.new_pool,
  shared = function(options)
    options = options or {}
    options.shared = support.new_shared_name()
    return support.new_pool(options)
  end,
}

-- Writes a file into the test's directory, and gives its path.
function support.write(name, text)
  local path = directory .. "/" .. name
  uv.fs_mkdir(path:match "^(.*)/", tonumber("700", 8))
  local file = assert(io.open(path, "w"))
  file:write(text)
  file:close()
  return path
end

-- A FIFO that a task opens and reads. See tests/scripts/tasks.js.
function support.new_gate()
  local gate = { path = ("%s/gate-%d"):format(directory, #gates) }
  gates[#gates + 1] = gate
  execute("mkfifo", gate.path)
  function gate.reached() gate.file = gate.file or assert(io.open(gate.path, "w")) end
  function gate.open()
    gate.reached()
    gate.file:close()
  end
  return gate
end

-- Runs an event loop that steps the pool only when its descriptor says so.
function support.loop_until(pool, condition)
  local poll = uv.new_poll(pool:descriptor())
  local is_readable
  poll:start("r", function() is_readable = true end)
  local ok, thrown = pcall(function()
    while not condition() do
      is_readable = false
      uv.run "once"
      if is_readable then pool:step() end
    end
  end)
  poll:close()
  if not ok then error(thrown, 0) end
end

return support
