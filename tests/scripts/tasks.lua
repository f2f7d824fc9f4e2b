-- The same functions as in tasks.js.
local polypool = require "polypool"

local tasks = {}
local calls, kept = 0, {}
local set_up_with

local function read(path)
  local file = assert(io.open(path))
  local text = file:read "*a"
  file:close()
  return text
end

local function quoted(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

function tasks.__setup__(data)
  if data and data.refuse then error "setup refused" end
  set_up_with = data
end

function tasks.__teardown__()
  if not (set_up_with and set_up_with.farewell) then return end
  local file = io.open(set_up_with.farewell, "a")
  file:write "lua\n"
  file:close()
end

function tasks.setup_data() return set_up_with end
function tasks.main(arg) return arg end
function tasks.add(arg) return arg.a + arg.b end
function tasks.pid() return tonumber(read("/proc/self/stat"):match "%d+") end
function tasks.env(name) return os.getenv(name) end
function tasks.cwd() return io.popen("pwd -P"):read "*l" end
function tasks.subprocess(gate) os.execute("cat " .. quoted(gate)) end
function tasks.fail(message) error { type = "RangeError", message = message, detail = 7 } end
function tasks.picky(n) return n == 3 and tasks.fail "not three" or n * 2 end
function tasks.exit(code) os.exit(code) end
function tasks.segfault() os.execute("kill -SEGV " .. tasks.pid()) end
function tasks.unsendable() return { items = { { callback = print } } } end

function tasks.count()
  calls = calls + 1
  return calls
end

function tasks.hold(gate)
  read(gate)
  return tasks.pid()
end

function tasks.endless(gate)
  io.open(gate):close()
  repeat until false
end

function tasks.until_cancelled(gate)
  io.open(gate):close()
  repeat until polypool.current_task().cancelled
end

function tasks.exit_once(marker)
  if io.open(marker) then return "second try" end
  io.open(marker, "w"):close()
  os.exit(1)
end

function tasks.chatter(lines)
  for _ = 1, lines do
    print(("x"):rep(99))
  end
  io.stderr:write "no newline"
  return io.read "*a"
end

function tasks.report(steps)
  for step = 1, steps do
    polypool.current_task():progress(step)
  end
  return "done"
end

function tasks.numbers(last)
  for number = 1, last do
    calls = number
    if not polypool.current_task():emit(number) then return end
  end
  return nil, "out of numbers"
end

function tasks.hoard(megabytes)
  for _ = 1, megabytes do
    kept[#kept + 1] = ("x"):rep(2 ^ 20)
  end
  return tasks.pid()
end

return tasks
