-- Where the running task is found. A runner sets `get`; a task in its caller replaces it for a while.

---@class polypool.CurrentTask
---@field cancelled boolean true once the task was cancelled or timed out
---@field progress fun(self, message: any)
---@field emit fun(self, item: any): boolean sends an item of a stream; false once nobody wants more

---@type { get: fun(): polypool.CurrentTask? }
return { get = function() return nil end }
