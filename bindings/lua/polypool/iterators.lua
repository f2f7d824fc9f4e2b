-- The two ways to get many values, each for a `for` loop. Leaving the loop cancels the rest.
local c = require "polypool.native"

local iterators = {}
local MAP_OPTIONS = { ordered = true, settle = true, window = true }

local function on_leaving(action) return setmetatable({}, { __close = action }) end

local function copy(options, except)
  local result = {}
  for key, value in pairs(options or {}) do
    if not except[key] then result[key] = value end
  end
  return result
end

local function has_news(task) return task.done or task.items[1] end

---@param queue polypool.Queue
---@param path string
---@param arg any
---@param options table?
function iterators.stream(queue, path, arg, options)
  options = copy(options, {})
  options.stream = true
  local task, index = queue:submit(path, arg, options), 0
  task.items = {}
  local function next_item()
    queue:wait_until(has_news, nil, task)
    index = index + 1
    local item = table.remove(task.items, 1)
    if item then
      c.tp_queue_ack(queue.handle, task.tag, 1)
      return index, item[1]
    end
    local err = task.err
    task.err = nil
    return err and index, nil, err
  end
  return next_item, nil, nil, on_leaving(function() task:cancel() end)
end

---@param queue polypool.Queue
---@param path string
---@param args table | fun(): any
---@param options table?
function iterators.map(queue, path, args, options)
  options = options or {}
  local window = math.max(1, options.window or c.tp_limit(queue.pool, c.TP_LIMIT_WINDOW))
  local in_order, is_function = options.ordered ~= false, type(args) == "function"
  local task_options = copy(options, MAP_OPTIONS)
  if next(task_options) == nil then task_options = nil end
  local read, given, finished, has_more = 0, 0, 0, true
  -- A ring of tasks, by their turn to come out. Out of order, a task has no turn until it ends.
  local ring, unplaced = {}, {}

  local function submit_unordered(arg)
    local index, own = read, copy(task_options, {})
    function own.on_done(value, err)
      finished = finished + 1
      ring[finished % window + 1], unplaced[index] = { done = true, index = index, value = value, err = err }, nil
    end
    local task = queue:submit(path, arg, own)
    unplaced[index] = not task.done and task or nil
  end

  local function stop()
    for turn = read, given + 1, -1 do
      if in_order then ring[turn % window + 1]:cancel() end
    end
    for _, task in pairs(unplaced) do
      task:cancel()
    end
    has_more, given = false, read
  end

  local function next_result()
    while has_more and read - given < window do
      local arg
      if is_function then arg = args() else arg = args[read + 1] end
      has_more = arg ~= nil
      if not has_more then break end
      read = read + 1
      if in_order then ring[read % window + 1] = queue:submit(path, arg, task_options) else submit_unordered(arg) end
    end
    if given == read then return nil end
    local slot = (given + 1) % window + 1
    local task = ring[slot] or queue:wait_until(rawget, nil, ring, slot)
    if not task.done then task:wait() end
    given, ring[slot] = given + 1, false
    local index, err = in_order and given or task.index, task.err
    if err and not options.settle then stop() end
    return index, task.value, err
  end
  return next_result, nil, nil, on_leaving(stop)
end

return iterators
