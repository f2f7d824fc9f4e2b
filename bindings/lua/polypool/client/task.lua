local c = require "polypool.native"
local errors = require "polypool.values.errors"
local marks = require "polypool.values.marks"
local messages = require "polypool.client.messages"

--- A submitted task.
---@class polypool.Task
---@field done boolean? true once its pool has seen it end
local Task = { __name = "polypool.task" }
Task.__index = Task

local function is_done(task) return task.done end

--- Whichever comes first does it: a step, or a wait for this task.
local function call_back(task)
  if not task.owes_callback then return end
  task.owes_callback = false
  task.options.on_done(task.value, task.err)
end

--- The result, or nil and an error. Its code is "TP_PENDING" if the time ran out first.
---@param timeout_ms number?
---@return any, polypool.Error?
function Task:wait(timeout_ms)
  local queue = self.queue
  while not (self.done or timeout_ms) do
    queue:step(queue.SLICE_MS)
  end
  if not (self.done or queue:wait_until(is_done, timeout_ms, self)) then
    return nil, errors.new(c.TP_PENDING, "the task has not finished")
  end
  if self.owes_callback then call_back(self) end
  local value = self.value
  if value == nil and self.err then return nil, errors.with_callers_stack(self.err) end
  return value
end

--- As `wait`, but yields the running coroutine. The pool's `step` resumes it.
---@return any, polypool.Error?
function Task:await()
  self.queue:wait_for(self, is_done, self.options and self.options.await or true)
  return self:wait()
end

--- Stops the task, even if it runs. False if it had ended.
---@return boolean
function Task:cancel()
  if self.done then return false end
  return c.tp_queue_cancel(self.queue.handle, self.tag, c.TP_CANCEL_ANY) == 1
end

--- For the queue: ends the task.
---@param value any
---@param err polypool.Error?
function Task:finish(value, err)
  self.done, self.value = true, value
  if err then self.err = err end
  local options = self.options
  if options and options.broadcast and not err then self.value = marks.array(self.replies) end
  if options and options.on_done then
    self.owes_callback = true
    self.queue.agenda:add(call_back, self)
  end
  if self.waiters then self.queue.agenda:notify(self) end
end

--- For the queue: any event before the result.
---@param event integer
---@param value any
---@param err polypool.Error?
function Task:receive(event, value, err)
  if self.done then return end
  if err then
    self:cancel()
    self:finish(nil, err)
  elseif event == c.TP_EVENT_ITEM then
    table.insert(self.items, { value })
    self.queue.agenda:notify(self)
  elseif event == c.TP_EVENT_REPLY then
    self.replies = self.replies or {}
    if value == nil then value = marks.null end
    table.insert(self.replies, value)
  elseif messages.includes(event) then
    messages.deliver(self.options, event, value)
  end
end

return Task
