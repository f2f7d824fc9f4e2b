local c = require "polypool.native"
local errors = require "polypool.values.errors"
local map = require "polypool.client.map"
local Queue = require "polypool.client.queue"
local share = require "polypool.client.share"
local stream = require "polypool.client.stream"
local task_options = require "polypool.client.options"
local versions = require "polypool.versions"

---@class polypool.Pool
---@field queue polypool.Queue
local Pool = { __name = "polypool.pool" }
Pool.__index = Pool

local function destroy(queue)
  local handle, descriptor = queue.pool, queue.descriptor
  if not handle then return end
  if queue.scripts_here then queue.scripts_here:tear_down() end
  queue:free()
  c.tp_destroy(handle)
  if descriptor then c.tp_descriptor_close(descriptor) end
end

--- After the hooks, it takes the outputs of tp_create or tp_global.
---@param hooks polypool.Hooks?
---@return polypool.Pool?, polypool.Error?
function Pool.adopt(hooks, _, handle, failure)
  if failure then return nil, (errors.take(failure)) end
  local queue, err = Queue.new(handle, hooks)
  if not queue then
    c.tp_destroy(handle)
    return nil, err
  end
  -- Tasks refer to the queue, so a pool is not destroyed while one of them can be waited for.
  queue.finalizer = versions.on_collect(function() destroy(queue) end)
  local warning = c.tp_warning(handle)
  -- Not warn(), which is silent unless a program turns it on.
  if warning then io.stderr:write("polypool: warning: ", warning, "\n") end
  return setmetatable({ queue = queue }, Pool)
end

---@param script string
---@param arg any
---@param options table?
---@return polypool.Task
function Pool:submit(script, arg, options) return self.queue:submit(script, arg, options) end

---@param script string
---@param arg any
---@param options table?
---@return any, polypool.Error?
function Pool:run(script, arg, options)
  local task = self.queue:submit(script, arg, options)
  if options and task.options and task.options.await then return task:await() end
  return task:wait()
end

--- Runs a function once on each live worker of its language, and gives a list of their results.
---@param script string
---@param arg any
---@param options table? those of `run`, and `replay`
---@return any[]?, polypool.Error?
function Pool:broadcast(script, arg, options)
  return self:run(script, arg, task_options.extended(options, { broadcast = true }))
end

--- Replaces every worker. Once it has succeeded, no task starts on old code.
---@param options { await: (boolean | function)? }?
---@return true?, polypool.Error?
function Pool:reload(options)
  local wrong = task_options.check_type(options)
  if wrong then return nil, wrong end
  for name in pairs(options or {}) do
    if name ~= "await" then
      return nil, errors.new(c.TP_INVALID, ('unknown option "%s"; reload takes only "await"'):format(tostring(name)))
    end
  end
  local task = self.queue:reload(options)
  if options and options.await then task:await() end
  local _, err = task:wait()
  if err then return nil, err end
  if self.queue.scripts_here then self.queue.scripts_here:forget() end
  return true
end

--- Calls `listener` from the pool's steps and waits, until the function that this gives is called.
---@param event "task" | "worker_start" | "worker_exit"
---@param listener fun(event: table)
---@return fun()? stop, polypool.Error?
function Pool:on(event, listener) return self.queue:listen(event, listener) end

--- For `for index, value, err in ...`.
---@param script string
---@param args table | fun(): any
---@param options table?
function Pool:map(script, args, options) return map(self.queue, script, args, options) end

--- For `for index, item, err in ...`.
---@param script string
---@param arg any
---@param options table?
function Pool:stream(script, arg, options) return stream(self.queue, script, arg, options) end

--- Stores a value once. What it gives stands for that value, anywhere in an argument.
---@param value any
---@param options { writable: boolean? }?
---@return polypool.Share?, polypool.Error?
function Pool:share(value, options) return share(self.queue.pool, value, options) end

local function first_done(tasks)
  for key, task in pairs(tasks) do
    if task.done then return key end
  end
end

--- The key of a task that has ended, and that task. Nil if there are none, or the time ran out.
---@param tasks table<any, polypool.Task> of this pool
---@param timeout_ms number?
---@return any, polypool.Task?
function Pool:wait_any(tasks, timeout_ms)
  for _, task in pairs(tasks) do
    if task.queue ~= self.queue then error("wait_any takes only tasks of its own pool", 2) end
  end
  local key = next(tasks) and self.queue:wait_until(first_done, timeout_ms, tasks)
  return key, key and tasks[key]
end

--- For an event loop: when this is readable, call `step`. The pool owns it.
---@return integer?, polypool.Error?
function Pool:descriptor()
  local queue = self.queue
  if not queue.handle then return nil, errors.closed() end
  if versions.is_on_windows then
    return nil, errors.new(c.TP_INVALID, "no event loop can watch a pool on Windows; call step from a timer")
  end
  if not queue.descriptor then
    local _, descriptor, failure = c.tp_queue_descriptor(queue.handle)
    if failure then return nil, (errors.take(failure)) end
    queue.descriptor = descriptor
    if not queue.agenda:is_empty() then queue:wake() end
  end
  return queue.descriptor
end

--- Ends the tasks whose results have come, calls their callbacks, and resumes the coroutines that
--- await them. It never blocks.
---@return integer events
function Pool:step()
  local queue = self.queue
  if not queue.descriptor then return queue:step(0) end
  local ok, outcome = pcall(queue.step, queue, 0)
  if ok then return outcome end
  -- What came after the callback that threw must not wait for another event.
  queue:wake()
  error(outcome, 0)
end

--- Waits until the workers of `pre_create` and `preload` have started and loaded their scripts.
---@return true?, polypool.Error?
function Pool:ready()
  if not self.queue.pool then return nil, errors.closed() end
  while true do
    local status, failure = c.tp_ready(self.queue.pool, Queue.SLICE_MS)
    if failure then return nil, (errors.take(failure)) end
    if status == c.TP_OK then return true end
  end
end

---@param options { interval: boolean? }?
---@return table?, polypool.Error?
function Pool:stats(options)
  if not self.queue.pool then return nil, errors.closed() end
  local options_json, err = task_options.json(options)
  if not options_json then return nil, err end
  local _, json, failure = c.tp_stats(self.queue.pool, options_json)
  if failure then return nil, (errors.take(failure)) end
  return (c.from_json(json))
end

--- Refuses new tasks, and waits for the rest. Those left after `timeout_ms` are cancelled.
---@param timeout_ms number?
---@return true?, polypool.Error?
function Pool:close(timeout_ms)
  local queue = self.queue
  if not queue.pool then return true end
  local drain_ms = timeout_ms and versions.to_integer(math.ceil(timeout_ms))
  local _, failure = c.tp_close(queue.pool, drain_ms or -1)
  if failure then return nil, (errors.take(failure)) end
  local has_loops = queue.streams[1] or next(queue.maps)
  -- Those that were left are not to be waited for.
  if has_loops and not versions.closes_loops then collectgarbage() end
  repeat
    local status = c.tp_join(queue.pool, Queue.SLICE_MS)
    repeat until queue:step(0) == 0
  until status ~= c.TP_PENDING
  destroy(queue)
  queue.agenda:run()
  return true
end

--- After an error, such as Ctrl-C, nobody is left to want the results.
function Pool:__close(err) self:close(err and 0) end

return Pool
