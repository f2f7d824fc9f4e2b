-- The running task, as its script sees it.
local c = require "polypool.native"
local errors = require "polypool.values.errors"

---@class polypool.CurrentTask
---@field cancelled boolean true once the task was cancelled or timed out
---@field context table what its caller gave as the option `context`
---@field id integer what the pool's events call it
local Task = {}
local TASK = {}

local current = {
  --- Set while a worker runs. A task in its caller replaces it for a while.
  ---@type polypool.Worker?
  worker = nil,
}

--- A script may keep the object, which must then not act for a later task.
local function is_running(task) return task.serial == task.worker.step.serial end

--- Gives the error, if the value cannot be sent.
local function send(task, event, value)
  local worker = task.worker
  local _, failure = c.answer(worker.handle, worker.draft, worker.step, event, value)
  return failure and errors.take(failure)
end

local function require_task(task, method)
  if getmetatable(task) ~= TASK then error(("call it with a colon, as in task:%s(value)"):format(method), 3) end
end

---@param message any
function Task:progress(message)
  require_task(self, "progress")
  local err = is_running(self) and send(self, c.TP_EVENT_PROGRESS, message)
  if err then error(err, 2) end
end

--- Sends an item of a stream. False once nobody wants more.
---@param item any
---@return boolean
function Task:emit(item)
  require_task(self, "emit")
  local worker = self.worker
  if not is_running(self) or c.tp_job_wait_room(worker.handle, self.job, -1) ~= c.TP_OK then return false end
  local err = send(self, c.TP_EVENT_ITEM, item)
  if not err then return true end
  if err.code == "TP_BAD_VALUE" then worker.bad_item = err end
  error(err, 2)
end

--- The fields that are read only when a script asks.
local getters = {}

function getters.cancelled(task) return is_running(task) and c.tp_job_cancelled(task.worker.handle, task.job) == 1 end

function getters.id(task)
  if not is_running(task) then return nil end
  task.id = c.tp_job_id(task.worker.handle, task.job)
  return task.id
end

function getters.context(task)
  local bytes = is_running(task) and c.tp_job_context(task.worker.handle, task.job) or ""
  local context, why = {}, nil
  if bytes ~= "" then context, why = c.decode(bytes) end
  if not context then error(errors.new(c.TP_BAD_VALUE, "context" .. why), 0) end
  task.context = context
  return context
end

function TASK.__index(task, key)
  if getters[key] then return getters[key](task) end
  return Task[key]
end

--- The object is made only if a script asks for it.
---@return polypool.CurrentTask?
function current.task()
  local worker = current.worker
  if not worker then return nil end
  if not (worker.task and is_running(worker.task)) then
    worker.task = setmetatable({ worker = worker, job = worker.step.job, serial = worker.step.serial }, TASK)
  end
  return worker.task
end

return current
