-- A pool's queue: tasks and maps go in, and their events come out to them.
local c = require "polypool.native"
local errors = require "polypool.values.errors"
local options = require "polypool.client.options"
local Task = require "polypool.client.task"

local post, read_event, finish = c.post, c.read_event, Task.finish
local OK, RESULT, CALLER_RUNS = c.TP_OK, c.TP_EVENT_RESULT, c.TP_EVENT_CALLER_RUNS
local setmetatable = setmetatable

-- Between waits of this length, Lua can act on Ctrl-C.
local SLICE_MS = 50
local LARGE_BATCH_BYTES = 1 << 20
local OWN_OPTIONS = { on_progress = true, on_done = true }

---@class polypool.Queue
---@field pool userdata? nil once it is closed
---@field tasks table<integer, polypool.Task | integer> by tag; a free one holds the next free tag
---@field maps table<integer, polypool.Map> by tag
local Queue = { SLICE_MS = SLICE_MS }
Queue.__index = Queue

---@param pool userdata
---@return polypool.Queue?, polypool.Error?
function Queue.new(pool)
  local queue = setmetatable({ pool = pool }, Queue)
  local err = queue:open()
  if err then return nil, err end
  return queue
end

--- Also in a forked child, where nothing from before can be used.
---@return polypool.Error?
function Queue:open()
  local _, handle, failure = c.tp_queue_create(self.pool, "lua")
  if failure then return (errors.take(failure)) end
  local _, draft, refusal = c.tp_draft_create(self.pool)
  if refusal then
    c.tp_queue_free(handle)
    return (errors.take(refusal))
  end
  self.handle, self.draft = handle, draft
  self.limit = c.tp_limit(self.pool, c.TP_LIMIT_VALUE_SIZE)
  self.plain_scripts = {}
  self.count, self.next = 0, 0
  self.tasks, self.free_tag = {}, 1
  -- A map may be freed with events of it still in the batch, so its tag is never used again.
  self.maps, self.last_map_tag = {}, 1 << 40
end

function Queue:free()
  for _, map in pairs(self.maps) do
    map:release(errors.closed())
  end
  c.tp_draft_free(self.draft)
  c.tp_queue_free(self.handle)
  self.handle, self.draft, self.pool = nil, nil, nil
  self.plain_scripts, self.count = {}, 0
end

--- Whether a call failed only because this is a forked child, which now has a queue of its own.
---@param kind string an error's type
---@return boolean
function Queue:recovers_from(kind) return kind == "forked" and not self:open() end

function Queue:find_script(path, script_options)
  local json, err = options.json(script_options)
  if not json then return nil, err end
  local _, handle, failure = c.tp_script_find(self.pool, path, json, nil)
  if failure then return nil, (errors.take(failure)) end
  local is_lua = c.tp_script_language(handle) == "lua"
  local script = { handle = handle, format = is_lua and c.TP_FORMAT_NATIVE or c.TP_FORMAT_MSGPACK }
  -- A call without options then costs one look-up.
  if not script_options then self.plain_scripts[path] = script end
  return script
end

--- Finds the script, and gives the draft its terms.
---@param path string
---@param given table?
---@param own table<string, true> the options that are not the library's
---@return { handle: userdata, format: integer }?, polypool.Error?
function Queue:prepare(path, given, own)
  if not self.handle then return nil, errors.closed() end
  if type(path) ~= "string" or path:find "\0" then return nil, errors.new(c.TP_INVALID, "a script must be a path") end
  local script_options, terms = given, nil
  if type(given) == "table" then script_options, terms = options.split(given, own) end
  local script, err = script_options == nil and self.plain_scripts[path], nil
  if not script then script, err = self:find_script(path, script_options) end
  if script and terms then err = options.set_terms(self.draft, terms) end
  if err then return nil, err end
  return script
end

--- The `caller_run` policy. The outcome arrives as an event.
---@param tag integer
function Queue:run_here(tag)
  local Scripts = require "polypool.runner.scripts"
  local Worker = require "polypool.runner.worker"
  local _, handle, failure = c.tp_queue_errand(self.handle, tag)
  -- It was cancelled meanwhile.
  if failure then return c.tp_error_free(failure) end
  local _ <close> = setmetatable({}, { __close = function() c.tp_errand_free(handle) end })
  self.scripts_here = self.scripts_here or Scripts.new(Worker.data(handle))
  Worker.run_errand(handle, self.scripts_here)
end

--- Does what a post's status asks of its caller.
---@param status integer
---@param tag integer
function Queue:follow_up(status, tag)
  if status == c.TP_CALLER_RUNS then
    self:run_here(tag)
    self:step(0)
  end
  -- An event loop must not be blocked.
  while status == c.TP_PENDING and not self.descriptor do
    status = c.tp_queue_wait_room(self.handle, SLICE_MS)
  end
end

---@param path string
---@param arg any
---@param given table?
---@return polypool.Task
function Queue:submit(path, arg, given)
  local task = setmetatable({ queue = self, tag = false, done = false, value = false }, Task)
  local script = given == nil and self.plain_scripts[path]
  if not script then
    local err
    if type(given) == "table" then task.options = given end
    script, err = self:prepare(path, given, OWN_OPTIONS)
    if not script then return task:finish(nil, err) end
  end

  local tag = self.free_tag
  local status, failure = post(self.handle, script.handle, tag, self.draft, script.format, self.limit, arg)
  if failure then
    local err, kind = errors.take(failure)
    if self:recovers_from(kind) then return self:submit(path, arg, given) end
    return task:finish(nil, err)
  end
  -- Tags are reused, so `tasks` stays an array.
  task.tag = tag
  self.free_tag = self.tasks[tag] or tag + 1
  self.tasks[tag] = task
  if status ~= OK then self:follow_up(status, tag) end
  return task
end

--- Hands out the events that arrive within the time. A callback may wait too, or throw: the rest
--- of the batch then goes out with the next step.
---@param timeout_ms integer
---@return integer events
function Queue:step(timeout_ms)
  if self.next >= self.count then
    self.count = c.tp_queue_drain(self.handle, timeout_ms)
    self.next = 0
  end
  local events, tasks, bytes = self.count - self.next, self.tasks, 0
  while self.next < self.count do
    local index = self.next
    self.next = index + 1
    local tag, event, value, size, failure = read_event(self.handle, index)
    bytes = bytes + size
    local err = failure and errors.take_whole(failure)
    local task = tasks[tag]
    if task and event == RESULT then
      tasks[tag] = self.free_tag
      self.free_tag = tag
      if not task.done then finish(task, value, err) end
    elseif event == CALLER_RUNS then
      self:run_here(tag)
    elseif task then
      task:receive(event, value, err)
    elseif self.maps[tag] then
      self.maps[tag]:receive(event, value, err, index)
    end
  end
  -- The batch keeps its memory until the next drain, which might be long in coming.
  if bytes > LARGE_BATCH_BYTES then return events + self:step(0) end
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
