-- A pool's queue: tasks and maps go in, and their events come out to them.
local Agenda = require "polypool.client.agenda"
local c = require "polypool.native"
local errors = require "polypool.values.errors"
local Listeners = require "polypool.client.listeners"
local options = require "polypool.client.options"
local Task = require "polypool.client.task"

local post, drain, read_event, finish_plain_tasks = c.post, c.tp_queue_drain, c.read_event, c.finish_plain_tasks
local OK, RESULT, CALLER_RUNS = c.TP_OK, c.TP_EVENT_RESULT, c.TP_EVENT_CALLER_RUNS
local setmetatable = setmetatable

-- Between waits of this length, Lua can act on Ctrl-C.
local SLICE_MS = 50
local LARGE_BATCH_BYTES = 2 ^ 20
-- No task or map has this tag.
local WAKE_TAG = 0

---@class polypool.Queue
---@field pool userdata? nil once it is closed
---@field tasks table<integer, polypool.Task | integer> by tag; a free one holds the next free tag
---@field maps table<integer, polypool.Map> by tag
local Queue = { SLICE_MS = SLICE_MS }
Queue.__index = Queue

---@param pool userdata
---@param hooks polypool.Hooks?
---@return polypool.Queue?, polypool.Error?
function Queue.new(pool, hooks)
  local queue = setmetatable({ pool = pool, agenda = Agenda.new(), streams = {}, streams_kept = 0 }, Queue)
  queue.hooks = hooks or false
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
  self.maps, self.last_map_tag = {}, math.floor(2 ^ 40)
  return self.listeners and self.listeners:subscribe()
end

---@param name string
---@param callback function
---@return fun()? stop, polypool.Error?
function Queue:listen(name, callback)
  self.listeners = self.listeners or Listeners.new(self)
  return self.listeners:add(name, callback)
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
  local language = c.tp_script_language(handle)
  local is_lua = language == "lua" or language == "luajit"
  local script = { handle = handle, format = is_lua and c.TP_FORMAT_NATIVE or c.TP_FORMAT_MSGPACK }
  -- A call without options then costs one look-up.
  if not (script_options or self.hooks) then self.plain_scripts[path] = script end
  return script
end

--- The options of a task or a map, with what it inherits from its pool.
---@param given table?
---@return table?, polypool.Error?
function Queue:complete(given)
  local wrong = options.check_type(given)
  if wrong then return nil, wrong end
  if self.hooks or given and given.context ~= nil then return options.inherit(given, self.hooks) end
  return given
end

--- Finds the script, and gives the draft its terms and context.
---@param path string
---@param given table?
---@param own table<string, true> the options that are not the library's
---@return { handle: userdata, format: integer }?, polypool.Error?
function Queue:prepare(path, given, own)
  if not self.handle then return nil, errors.closed() end
  if type(path) ~= "string" or path:find("\0", 1, true) then
    return nil, errors.new(c.TP_INVALID, "a script must be a path")
  end
  local script_options, terms = given, nil
  if given then
    local wrong = options.check_own(given)
    if wrong then return nil, wrong end
    script_options, terms = options.split(given, own)
  end
  local script, err = script_options == nil and self.plain_scripts[path], nil
  if not script then script, err = self:find_script(path, script_options) end
  if script and terms then err = options.set_terms(self.draft, terms) end
  if not err and given and given.context then err = options.set_context(self.draft, given.context) end
  if not err then return script end
  c.tp_draft_clear(self.draft)
  return nil, err
end

--- For `caller_run`, and the isolation "inline". The outcome arrives as an event.
---@param tag integer
function Queue:run_here(tag)
  local Scripts = require "polypool.runner.scripts"
  local Worker = require "polypool.runner.worker"
  local _, handle, failure = c.tp_queue_errand(self.handle, tag)
  -- It was cancelled meanwhile.
  if failure then return c.tp_error_free(failure) end
  local ok, thrown = pcall(function()
    self.scripts_here = self.scripts_here or Scripts.new(Worker.config(handle).worker_data)
    Worker.run_errand(handle, self.scripts_here)
  end)
  c.tp_errand_free(handle)
  if not ok then error(thrown, 0) end
end

--- Makes the descriptor readable, for work that no event stands for. A pool is nearly always
--- either ready or not full, and so answers one of these at once.
function Queue:wake()
  if not (self.descriptor and self.handle) or self.is_woken then return end
  self.is_woken = true
  for _, milestone in ipairs { c.TP_WATCH_READY, c.TP_WATCH_ROOM } do
    local _, failure = c.tp_queue_watch(self.handle, milestone, WAKE_TAG)
    if failure then c.tp_error_free(failure) end
  end
end

--- Ends a task that the library never got.
---@param task polypool.Task
---@param err polypool.Error
---@return polypool.Task
function Queue:refuse(task, err)
  task:finish(nil, err)
  if not self.agenda:is_empty() then self:wake() end
  return task
end

--- Does what a post's status asks of its caller.
---@param status integer
---@param task polypool.Task
function Queue:follow_up(status, task)
  if status == c.TP_CALLER_RUNS then
    self:run_here(task.tag)
    self:dispatch(0)
  end
  local must_not_block = self.descriptor or task.options and task.options.await
  while status == c.TP_PENDING and not must_not_block do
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
    local all, err = self:complete(given)
    if type(all or given) == "table" then task.options = all or given end
    if not err then script, err = self:prepare(path, all, options.OWN) end
    if not script then return self:refuse(task, err) end
  end

  local tag = self.free_tag
  local status, failure = post(self.handle, script.handle, tag, self.draft, script.format, self.limit, arg)
  if failure then
    local err, kind = errors.take(failure)
    if self:recovers_from(kind) then return self:submit(path, arg, given) end
    return self:refuse(task, err)
  end
  -- Tags are reused, so `tasks` stays an array.
  task.tag = tag
  self.free_tag = self.tasks[tag] or tag + 1
  self.tasks[tag] = task
  if status ~= OK then self:follow_up(status, task) end
  return task
end

--- A task that ends when the pool has been reloaded.
---@param given table?
---@return polypool.Task
function Queue:reload(given)
  local task = setmetatable({ queue = self, tag = self.free_tag, done = false, options = given }, Task)
  local wrong = not self.handle and errors.closed() or given and options.check_own(given)
  if wrong then return self:refuse(task, wrong) end
  local _, failure = c.tp_queue_reload(self.handle, task.tag)
  if failure then
    local err, kind = errors.take(failure)
    if self:recovers_from(kind) then return self:reload(given) end
    return self:refuse(task, err)
  end
  self.free_tag = self.tasks[task.tag] or task.tag + 1
  self.tasks[task.tag] = task
  return task
end

--- Hands out the events that arrive within the time. A callback may wait too, or throw: the rest
--- of the batch then goes out with the next step.
---@param timeout_ms integer
---@return integer events
function Queue:dispatch(timeout_ms)
  if self.next >= self.count then
    self.is_woken = false
    self.count = drain(self.handle, timeout_ms)
    self.next = 0
  end
  local events, tasks, bytes = self.count - self.next, self.tasks, 0
  while self.next < self.count do
    local index, free_tag = finish_plain_tasks(self.handle, self.next, self.count, tasks, self.free_tag)
    self.next, self.free_tag = index, free_tag
    if index == self.count then break end
    self.next = index + 1
    local tag, event, value, size, failure = read_event(self.handle, index)
    bytes = bytes + size
    local err = failure and errors.take_whole(failure)
    local task = tasks[tag]
    if task and event == RESULT then
      tasks[tag] = self.free_tag
      self.free_tag = tag
      if not task.done then task:finish(value, err) end
    elseif event == CALLER_RUNS then
      self:run_here(tag)
    elseif task then
      task:receive(event, value, err)
    elseif self.maps[tag] then
      self.maps[tag]:receive(event, value, err, index)
    elseif event >= c.TP_EVENT_TASKS and value then
      self.listeners:receive(event, value)
    end
  end
  -- The batch keeps its memory until the next drain, which might be long in coming.
  if bytes > LARGE_BATCH_BYTES then return events + self:dispatch(0) end
  return events
end

--- As `dispatch`, and then runs the agenda.
---@param timeout_ms integer
---@return integer events
function Queue:step(timeout_ms)
  local agenda = self.agenda
  local events = self:dispatch(agenda.first > agenda.last and timeout_ms or 0)
  if agenda.first <= agenda.last then agenda:run() end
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

--- Waits until `condition(subject)` holds, in the way that the option `await` says.
---@param subject polypool.Task | polypool.Map
---@param condition function
---@param await (boolean | function)?
function Queue:wait_for(subject, condition, await)
  if not await then return self:wait_until(condition, nil, subject) end
  local thread, is_main = coroutine.running()
  if await == true and (is_main or not thread) then error("await works only inside a coroutine", 0) end
  while not condition(subject) do
    if await == true then
      Agenda.yield_for(subject)
    else
      await()
      self:step(0)
    end
  end
end

return Queue
