local c = require "polypool.native"
local errors = require "polypool.values.errors"

--- A submitted task.
---@class polypool.Task
---@field done boolean? true once its pool has seen it end
local Task = { __name = "polypool.task" }
Task.__index = Task

--- The result, or nil and an error. Its code is "TP_PENDING" if the time ran out first.
---@param timeout_ms number?
---@return any, polypool.Error?
function Task:wait(timeout_ms)
  if not (self.done or self.queue:wait_until(rawget, timeout_ms, self, "done")) then
    return nil, errors.new(c.TP_PENDING, "the task has not finished")
  end
  local value = self.value
  if value == nil and self.err then return nil, self.err end
  return value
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
---@return polypool.Task
function Task:finish(value, err)
  self.done, self.value = true, value
  if err then self.err = err end
  local options = self.options
  if options and options.on_done then options.on_done(value, err) end
  return self
end

--- For the queue: an item or a progress message.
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
  elseif self.options.on_progress then
    self.options.on_progress(value)
  end
end

return Task
