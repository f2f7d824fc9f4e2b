-- A stream, for a `for` loop. Leaving the loop cancels it.
local c = require "polypool.native"

local function has_news(task) return task.done or task.items[1] end

---@param queue polypool.Queue
---@param path string
---@param arg any
---@param given table?
return function(queue, path, arg, given)
  local options = {}
  for key, value in pairs(given or {}) do
    options[key] = value
  end
  options.stream = true
  local task, index = queue:submit(path, arg, options), 0
  task.items = {}

  local function next_item()
    queue:wait_until(has_news, nil, task)
    index = index + 1
    local item = table.remove(task.items, 1)
    if item then
      -- Once the task has ended, its tag may be another's.
      if not task.done then c.tp_queue_ack(queue.handle, task.tag, 1) end
      return index, item[1]
    end
    local err = task.err
    if not err then return nil end
    task.err = nil
    return index, nil, err
  end
  return next_item, nil, nil, setmetatable({}, { __close = function() task:cancel() end })
end
