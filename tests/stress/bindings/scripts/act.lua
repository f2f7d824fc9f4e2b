-- As act.js.
local polypool = require "polypool"
local uv = require "luv"

local directory = os.getenv "STRESS_DIRECTORY"
local ledger = assert(uv.fs_open(directory .. "/ledger", "a", 0))
local release = io.lines(directory .. "/release")()
local pid = uv.os_getpid()
local setting = 0

local function note(id) uv.fs_write(ledger, ("%d %d %d %d\n"):format(id, pid, release, setting)) end

local function answer(item)
  local text, shared = item.pad or "", item.shared
  if shared then text = text .. shared.text .. shared.bytes:len() end
  note(-item.id)
  return { id = item.id, text = text }
end

local function perform(item)
  local act, task = item.act, polypool.current_task()
  if act == "throw" then error("planned " .. item.id) end
  if act == "crash" then os.exit(9) end
  if act == "unfit" then return perform end
  if act == "nap" or act == "hold" or act == "hang" then
    repeat
      uv.sleep(2)
    until not item.gate or task.cancelled or uv.fs_stat(item.gate)
  end
  while act == "deaf" do
    uv.sleep(1000)
  end
  if act == "talk" then
    task:progress(item.id)
    print("line " .. item.id)
  end
  return answer(item)
end

local script = {}

function script.act(item)
  local is_bare = type(item) == "number"
  note(is_bare and item or item.id)
  return is_bare and -item or perform(item)
end

function script.stream(item)
  local task = polypool.current_task()
  note(item.id)
  for index = 0, item.count - 1 do
    if not task:emit(item.id + index) then return end
  end
  task:emit(perform(item))
end

function script.set(value)
  setting = value
  return value
end

return script
