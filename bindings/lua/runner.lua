-- A Lua worker's main loop. It uses the polypool module that lies beside this file.
local home = arg[0]:match "^(.*)/"

package.preload["polypool.native"] = assert(package.loadlib(home .. "/polypool/native.so", "luaopen_polypool_native"))
table.insert(package.searchers, 2, function(name)
  local part = name == "polypool" and "init" or name:match "^polypool%.(.+)"
  return part and assert(loadfile(home .. "/polypool/" .. part .. ".lua"))
end)

local c = require "polypool.native"
local current = require "polypool.current"
local errors = require "polypool.errors"
local null = require("polypool.values").null
local Scripts = require "polypool.scripts"

local encode, decode, take, read_job, finish = c.encode, c.decode, c.tp_worker_next, c.tp_worker_job, c.tp_job_finish
local OK, MSGPACK, NEXT_JOB, FIRST = c.TP_OK, c.TP_FORMAT_MSGPACK, c.TP_NEXT_JOB, c.TP_JOB_FIRST
local xpcall, traceback = xpcall, debug.traceback

local _, worker, failure = c.tp_worker_open(0)
if not worker then error(errors.take(failure)) end
c.print_blocking(io.stdout, io.stderr)

local limit = c.tp_worker_value_limit(worker)
local worker_data = assert(decode(c.tp_worker_config(worker))).worker_data
if worker_data == null then worker_data = nil end
local scripts = Scripts.new(worker_data)
local functions = {}

-- The job that is running. Its task object is made only if the script asks for it.
local job, format, task
local stack, bad_item

local function note_stack(thrown)
  stack = traceback(nil, 2):gsub("\n%s*%[C%]: in %a+ 'xpcall'[^\n]*\n[^\n]*runner%.lua.*$", "")
  return thrown
end

local function send(event, value, name)
  local bytes, why = encode(value, format ~= MSGPACK, limit)
  if not bytes then return errors.new(c.TP_BAD_VALUE, name .. why) end
  local _, refusal = c.tp_job_send(worker, job, event, format, bytes)
  return refusal and errors.take(refusal)
end

local methods = {}

function methods.progress(self, message)
  local err = self == task and send(c.TP_EVENT_PROGRESS, message, "progress")
  if err then error(err, 2) end
end

function methods.emit(self, item)
  if self ~= task or c.tp_job_wait_room(worker, job, -1) ~= OK then return false end
  local err = send(c.TP_EVENT_ITEM, item, "item")
  if not err then return true end
  if err.code == "TP_BAD_VALUE" then bad_item = err end
  error(err, 2)
end

local Task = {}

function Task.__index(self, key)
  if key == "cancelled" then return self == task and c.tp_job_cancelled(worker, job) == 1 end
  return methods[key]
end

function current.get()
  task = task or job and setmetatable({}, Task)
  return task
end

local function fail(status, thrown) finish(worker, job, status, MSGPACK, errors.encode(thrown, stack)) end

--- False if that has finished the job.
local function load(entry, flags)
  local path, only = c.tp_worker_script(worker, entry), flags & c.TP_JOB_LOAD_ONLY ~= 0
  local name = c.tp_worker_function(worker, entry)
  local ok, found = xpcall(only and scripts.load or scripts.entry, note_stack, scripts, path, name)
  if not ok then return fail(c.TP_LOAD_FAILED, found) end
  if only then return finish(worker, job, OK, MSGPACK, "") end
  functions[entry] = found
  c.tp_job_begin(worker, job)
  return true
end

local function run()
  local entry, flags, data
  job, entry, flags, format, data = read_job(worker)
  if flags & FIRST ~= 0 and not load(entry, flags) then return end
  local arg, why = decode(data)
  if why then return fail(c.TP_BAD_VALUE, "arg" .. why) end
  local ok, value, err = xpcall(functions[entry], note_stack, arg)
  if not ok then return fail(bad_item and value == bad_item and c.TP_BAD_VALUE or c.TP_SCRIPT_ERROR, value) end
  if value == nil and err ~= nil then return fail(c.TP_SCRIPT_ERROR, err) end
  data, why = encode(value, format ~= MSGPACK, limit)
  if not data then return fail(c.TP_BAD_VALUE, "result" .. why) end
  finish(worker, job, OK, format, data)
end

while take(worker, -1) == NEXT_JOB do
  run()
  job, task, stack = nil, nil, nil
end
scripts:tear_down()
