-- Who listens to a pool's events.
local c = require "polypool.native"
local errors = require "polypool.values.errors"
local null = require("polypool.values.marks").null

local TYPES = { task = c.TP_EVENT_TASKS, worker_start = c.TP_EVENT_WORKER_START, worker_exit = c.TP_EVENT_WORKER_EXIT }
-- No task or map has this tag.
local TAG = 0

--- Holds a list for each type of event. A list is replaced and never changed, as it may be in use.
---@class polypool.Listeners
---@field queue polypool.Queue
local Listeners = {}
Listeners.__index = Listeners

---@param queue polypool.Queue
---@return polypool.Listeners
function Listeners.new(queue)
  local listeners = setmetatable({ queue = queue }, Listeners)
  for _, event in pairs(TYPES) do
    listeners[event] = {}
  end
  return listeners
end

--- Asks the library for the events that anyone wants.
---@return polypool.Error?
function Listeners:subscribe()
  if not self.queue.handle then return errors.closed() end
  local topics = 0
  if self[TYPES.task][1] then topics = topics + c.TP_TOPIC_TASKS end
  if self[TYPES.worker_start][1] or self[TYPES.worker_exit][1] then topics = topics + c.TP_TOPIC_WORKERS end
  local _, failure = c.tp_queue_listen(self.queue.handle, topics, TAG)
  if not failure then return nil end
  local err, kind = errors.take(failure)
  if self.queue:recovers_from(kind) then return nil end
  return err
end

local function without(list, unwanted)
  local rest = {}
  for _, entry in ipairs(list) do
    if entry ~= unwanted then rest[#rest + 1] = entry end
  end
  return rest
end

---@param name string
---@param callback fun(event: table)
---@return fun()? stop, polypool.Error?
function Listeners:add(name, callback)
  local event, entry = TYPES[name], { callback = callback }
  if not event then
    error(('unknown event "%s"; there are task, worker_start and worker_exit'):format(tostring(name)), 2)
  end
  if type(callback) ~= "function" then error("a listener must be a function, not " .. type(callback), 2) end
  self[event] = without(self[event], nil)
  table.insert(self[event], entry)
  local function stop()
    self[event] = without(self[event], entry)
    self:subscribe()
  end
  local err = self:subscribe()
  if not err then return stop end
  stop()
  return nil, err
end

local function without_nulls(record)
  for key, value in pairs(record) do
    if value == null then record[key] = nil end
  end
  return record
end

--- For the queue. If a listener throws, that comes out once all have been told.
---@param event integer
---@param value table
function Listeners:receive(event, value)
  local records = event == TYPES.task and value or { without_nulls(value) }
  local failure
  for _, record in ipairs(records) do
    for _, entry in ipairs(self[event]) do
      local ok, thrown = pcall(entry.callback, record)
      if not ok then failure = failure or { thrown } end
    end
  end
  if failure then error(failure[1], 0) end
end

return Listeners
