-- The callbacks and coroutines that a pool's next step runs. So none of them runs inside `submit`.

---@class polypool.Agenda
---@field first integer
---@field last integer
local Agenda = {}
Agenda.__index = Agenda

---@return polypool.Agenda
function Agenda.new() return setmetatable({ first = 1, last = 0 }, Agenda) end

---@return boolean
function Agenda:is_empty() return self.first > self.last end

---@param callback function
---@param value any
---@param err any
function Agenda:add(callback, value, err)
  self.last = self.last + 1
  self[self.last] = { callback, value, err }
end

--- Leaves what is added meanwhile for the next time, as it does the rest if a callback throws.
function Agenda:run()
  local last = self.last
  while self.first <= last do
    local call = self[self.first]
    self[self.first] = nil
    self.first = self.first + 1
    call[1](call[2], call[3])
  end
end

local function resume(waiter)
  local thread = waiter.thread
  if not thread or coroutine.status(thread) ~= "suspended" then return end
  local ok, thrown = coroutine.resume(thread)
  if not ok then error(debug.traceback(thread, thrown), 0) end
end

--- Has the coroutines resumed that wait for a task or a map.
---@param subject polypool.Task | polypool.Map
function Agenda:notify(subject)
  local waiters = subject.waiters
  if not waiters then return end
  subject.waiters = nil
  for _, waiter in ipairs(waiters) do
    self:add(resume, waiter)
  end
end

--- Yields the running coroutine until there is news of the subject.
---@param subject polypool.Task | polypool.Map
function Agenda.yield_for(subject)
  local waiter = { thread = coroutine.running() }
  subject.waiters = subject.waiters or {}
  table.insert(subject.waiters, waiter)
  coroutine.yield()
  -- Someone else may have resumed it, and it may next yield for another reason.
  waiter.thread = nil
end

return Agenda
