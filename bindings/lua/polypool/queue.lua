-- A pool's queue: tasks go in, and their events come out to them.
local c = require "polypool.native"
local current = require "polypool.current"
local errors = require "polypool.errors"
local options_json = require "polypool.options"
local Scripts = require "polypool.scripts"
local Task = require "polypool.task"

local encode, decode, queue_submit, read_event = c.encode, c.decode, c.tp_queue_submit, c.tp_queue_event
local OK, PENDING, RESULT = c.TP_OK, c.TP_PENDING, c.TP_EVENT_RESULT
local setmetatable = setmetatable

-- Between waits of this length, Lua can act on Ctrl-C.
local SLICE_MS = 50
local MOST_SCRIPTS = 1024
local OWN_OPTIONS = { on_progress = true, on_done = true }

---@class polypool.Queue
local Queue = { SLICE_MS = SLICE_MS }
Queue.__index = Queue

---@param pool userdata
---@param worker_data any for scripts that run in the caller
---@return polypool.Queue?, polypool.Error?
function Queue.new(pool, worker_data)
  local queue = setmetatable({ pool = pool, in_caller = Scripts.new(worker_data) }, Queue)
  local err = queue:open()
  if err then return nil, err end
  return queue
end

--- Also in a forked child, where nothing from before can be used.
---@return polypool.Error?
function Queue:open()
  local _, handle, failure = c.tp_queue_create(self.pool, "lua")
  if failure then return (errors.take(failure)) end
  self.handle, self.limit = handle, c.tp_limit(self.pool, c.TP_LIMIT_VALUE_SIZE)
  self.scripts, self.script_count, self.count, self.next = {}, 0, 0, 0
  -- Tags are reused, so this stays an array. A free slot holds the next free tag.
  self.tasks, self.free_tag = {}, 1
end

function Queue:free_scripts()
  for _, script in pairs(self.scripts) do
    c.tp_script_free(script.handle)
  end
  self.scripts, self.script_count = {}, 0
end

function Queue:free()
  self:free_scripts()
  c.tp_queue_free(self.handle)
  self.handle, self.pool, self.count = nil, nil, 0
end

function Queue:prepare(path, options)
  if not self.handle then return nil, errors.new(c.TP_CLOSED, "the pool is closed") end
  if type(path) ~= "string" or path:find "\0" then return nil, errors.new(c.TP_INVALID, "a script must be a path") end
  local json, err = options_json(options, OWN_OPTIONS)
  if not json then return nil, err end
  local key = options and path .. "\0" .. json or path
  if self.scripts[key] then return self.scripts[key] end
  if self.script_count >= MOST_SCRIPTS then self:free_scripts() end
  local _, handle, failure = c.tp_prepare(self.pool, path, json)
  if failure then return nil, (errors.take(failure)) end
  local native = c.tp_script_language(handle) == "lua"
  local script = { handle = handle, native = native, format = native and c.TP_FORMAT_NATIVE or c.TP_FORMAT_MSGPACK }
  self.scripts[key], self.script_count = script, self.script_count + 1
  return script
end

local function finish(task, value, err)
  task.done, task.value, task.err = true, value, err
  local options = task.options
  if options and options.on_done then options.on_done(value, err) end
  return task
end

--- The `caller_run` policy.
function Queue:run_here(path, arg, options)
  local loaded, entry = pcall(self.in_caller.entry, self.in_caller, path, options.name)
  if not loaded then return nil, errors.new(c.TP_LOAD_FAILED, ("cannot load %s: %s"):format(path, entry)) end
  local task = { cancelled = false }
  function task.progress(_, message) return options.on_progress and options.on_progress(message) end
  local outer = current.get
  current.get = function() return task end
  local ok, value, err = pcall(entry, arg)
  current.get = outer
  if ok and (value ~= nil or err == nil) then return value end
  return nil, errors.decode(c.TP_SCRIPT_ERROR, errors.encode(ok and err or value))
end

---@param path string
---@param arg any
---@param options table?
---@return polypool.Task
function Queue:submit(path, arg, options)
  local tag = self.free_tag
  local task = setmetatable({ queue = self, tag = tag, done = false, value = false }, Task)
  local script = options == nil and self.scripts[path]
  if not script then
    local err
    script, err = self:prepare(path, options)
    task.options = type(options) == "table" and options or nil
    if not script then return finish(task, nil, err) end
  end
  local bytes, why = encode(arg, script.native, self.limit)
  if not bytes then return finish(task, nil, errors.new(c.TP_BAD_VALUE, "arg" .. why)) end

  local status, failure = queue_submit(self.handle, script.handle, tag, script.format, bytes)
  if not failure then
    self.free_tag = self.tasks[tag] or tag + 1
    self.tasks[tag] = task
    -- An event loop must not be blocked.
    while status == PENDING and not self.descriptor do
      status = c.tp_queue_wait_room(self.handle, SLICE_MS)
    end
    return task
  end
  local err, kind = errors.take(failure)
  if kind == "caller_run" then return finish(task, self:run_here(path, decode(bytes), options or {})) end
  if kind == "forked" and not self:open() then return self:submit(path, arg, options) end
  return finish(task, nil, err)
end

local function on_message(task, event, value)
  if event == c.TP_EVENT_ITEM then
    task.items[#task.items + 1] = { value }
  elseif task.options.on_progress then
    task.options.on_progress(value)
  end
end

--- Hands out the events that arrive within the time. A callback may wait too, or throw: the rest
--- of the batch then goes out with the next step.
---@param timeout_ms integer
---@return integer events
function Queue:step(timeout_ms)
  if self.next >= self.count then self.count, self.next = c.tp_queue_drain(self.handle, timeout_ms), 0 end
  local events, tasks = self.count - self.next, self.tasks
  while self.next < self.count do
    local index = self.next
    self.next = index + 1
    local _, tag, event, status, _, data = read_event(self.handle, index)
    local task = tasks[tag]
    if event == RESULT then tasks[tag], self.free_tag = self.free_tag, tag end
    local value, why = decode(data)
    if status ~= OK or why then
      if event ~= RESULT then task:cancel() end
      local err = status ~= OK and errors.decode(status, data) or errors.new(c.TP_BAD_VALUE, "result" .. why)
      if not task.done then finish(task, nil, err) end
    elseif not task.done then
      if event == RESULT then finish(task, value) else on_message(task, event, value) end
    end
  end
  return events
end

--- Steps until `condition(...)` gives something, and returns that; or nil after `timeout_ms`.
---@param condition function
---@param timeout_ms number?
function Queue:wait_until(condition, timeout_ms, ...)
  local deadline = timeout_ms and c.now_ms() + timeout_ms
  local found = condition(...)
  while not found do
    local left = deadline and math.max(0, deadline - c.now_ms()) or SLICE_MS
    self:step(left < SLICE_MS and math.ceil(left) or SLICE_MS)
    found = condition(...)
    if left == 0 then break end
  end
  return found or nil
end

return Queue
