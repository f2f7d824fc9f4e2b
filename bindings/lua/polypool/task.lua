local c = require "polypool.native"
local errors = require "polypool.errors"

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
function Task:cancel() return not self.done and c.tp_queue_cancel(self.queue.handle, self.tag, c.TP_CANCEL_ANY) == 1 end

return Task
