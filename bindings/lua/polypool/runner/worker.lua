-- Does the steps that the library gives: in a worker's process, or in the task's own caller.
local c = require "polypool.native"
local current = require "polypool.runner.current"
local errors = require "polypool.values.errors"
local null = require("polypool.values.marks").null

---@class polypool.Worker
---@field handle userdata
---@field draft userdata
---@field step userdata
---@field scripts polypool.Scripts
---@field functions table<integer, function> by entry
---@field shares table<integer, any> by id
---@field stack string? of the error that was just thrown
---@field bad_item polypool.Error? what `emit` threw, if an item could not cross
local Worker = {}
Worker.__index = Worker

local OWN_FRAMES = "\n%s*%[C%]: [^\n]*\n[^\n]*runner/worker%.lua.*$"

local function new(handle, scripts)
  local _, draft, failure = c.tp_worker_draft(handle)
  if failure then error(tostring((errors.take(failure)))) end
  local worker = { handle = handle, draft = draft, step = c.Step(), scripts = scripts, functions = {}, shares = {} }
  function worker.note_stack(thrown)
    worker.stack = debug.traceback("", 2):sub(2):gsub(OWN_FRAMES, "")
    return thrown
  end
  worker.outer = current.worker
  current.worker = worker
  return setmetatable(worker, Worker)
end

function Worker:close()
  current.worker = self.outer
  self.step.serial = -1
  c.tp_draft_free(self.draft)
end

function Worker:fail(status, thrown)
  if self.bad_item and rawequal(thrown, self.bad_item) then status = c.TP_BAD_VALUE end
  local failure = errors.from_thrown(status, thrown, self.stack)
  c.tp_job_raise(self.handle, self.step.job, failure)
  c.tp_error_free(failure)
  self.stack = nil
end

--- `find` is Scripts.entry or Scripts.load.
function Worker:load(find)
  local entry = self.step.entry
  local path, name = c.tp_worker_script(self.handle, entry), c.tp_worker_function(self.handle, entry)
  local ok, found = xpcall(function() return find(self.scripts, path, name) end, self.note_stack)
  if not ok then return self:fail(c.TP_SCRIPT_ERROR, found) end
  if type(found) == "function" then self.functions[entry] = found end
  c.tp_job_loaded(self.handle, self.step.job)
end

function Worker:collect()
  collectgarbage()
  self.step.settled_kib = math.floor(collectgarbage "count")
end

function Worker:forget_shares()
  while true do
    local id = c.tp_worker_forgotten(self.handle)
    if id == 0 then break end
    self.shares[id] = nil
  end
  self:collect()
end

--- Until the step is TP_STEP_NOTHING or TP_STEP_EXIT, which it gives.
function Worker:run()
  while true do
    local kind, status, thrown =
      c.run_calls(self.handle, self.draft, self.step, self.functions, self.shares, self.note_stack)
    if kind == c.TP_STEP_CALL then
      self:fail(status, thrown)
    elseif kind == c.TP_STEP_LOAD then
      self:load(self.scripts.entry)
    elseif kind == c.TP_STEP_PRELOAD then
      self:load(self.scripts.load)
    elseif kind == c.TP_STEP_FORGET then
      self:forget_shares()
    elseif kind ~= c.TP_STEP_NOTICE then
      return kind
    end
  end
end

---@param handle userdata
---@return { worker_data: any, tracks_sources: boolean? }
function Worker.config(handle)
  local config = assert(c.decode(c.tp_worker_config(handle)))
  if config.worker_data == null then config.worker_data = nil end
  return config
end

--- Runs jobs until the pool says to exit.
---@param handle userdata
---@param scripts polypool.Scripts
function Worker.serve(handle, scripts)
  local worker = new(handle, scripts)
  while worker:run() ~= c.TP_STEP_EXIT do
    worker:collect()
  end
  worker:close()
end

--- Runs the one job of an errand.
---@param handle userdata
---@param scripts polypool.Scripts
function Worker.run_errand(handle, scripts)
  local worker = new(handle, scripts)
  local ok, thrown = pcall(worker.run, worker)
  worker:close()
  if not ok then error(thrown, 0) end
end

return Worker
