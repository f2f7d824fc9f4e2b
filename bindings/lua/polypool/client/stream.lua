-- A stream, for a `for` loop.
local c = require "polypool.native"
local Loop = require "polypool.client.loop"
local extended = require("polypool.client.options").extended
local versions = require "polypool.versions"

local FEW_STREAMS = 4

local function has_news(task) return task.done or task.is_left or task.items[1] end

local function still_open(tasks)
  local open = {}
  for _, task in ipairs(tasks) do
    if not (task.done or task.is_left) then open[#open + 1] = task end
  end
  return open
end

--- A stream that was left keeps its worker until it is collected, and a client may have only so
--- many. The collector does not know that, so it is run whenever their number has doubled.
local function watch_for_leavers(queue, task)
  if #queue.streams >= math.max(FEW_STREAMS, 2 * queue.streams_kept) then
    if #still_open(queue.streams) >= FEW_STREAMS then collectgarbage() end
    queue.streams = still_open(queue.streams)
    queue.streams_kept = #queue.streams
  end
  table.insert(queue.streams, task)
end

local function stopper(task)
  return function()
    task.is_left = true
    task:cancel()
  end
end

---@param queue polypool.Queue
---@param path string
---@param arg any
---@param given table?
return function(queue, path, arg, given)
  local task, index = queue:submit(path, arg, extended(given, { stream = true })), 0
  task.items = {}
  if not versions.closes_loops then watch_for_leavers(queue, task) end
  local guard = Loop.guard(stopper(task))

  local function next_item()
    queue:wait_for(task, has_news, task.options and task.options.await)
    if task.is_left then return nil end
    index = index + 1
    local item = table.remove(task.items, 1)
    if item then
      -- Once the task has ended, its tag may be another's.
      if not task.done then c.tp_queue_ack(queue.handle, task.tag, 1) end
      return index, item[1]
    end
    guard.stop()
    local _, err = task:wait()
    if err then return index, nil, err end
    return nil
  end
  return Loop.of(next_item, guard.stop)
end
