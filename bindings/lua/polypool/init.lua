--- One worker pool for Lua, JavaScript and Python. See docs/lua.md.
local c = require "polypool.native"
local current = require "polypool.runner.current"
local errors = require "polypool.values.errors"
local Pool = require "polypool.client.pool"
local split_options = require("polypool.client.options").of_pool
local values = require "polypool.values.marks"
local versions = require "polypool.versions"

local polypool = {
  null = values.null,
  array = values.array,
  dict = values.dict,
  bytes = values.bytes,
  timestamp = values.timestamp,
}

--- The standalone interpreter is the lowest entry of `arg`. A program that embeds Lua is not one.
local function own_interpreter()
  local args, index = rawget(_G, "arg"), 0
  if type(args) ~= "table" then return nil end
  while args[index - 1] do
    index = index - 1
  end
  local program = args[index]
  if type(program) ~= "string" then return nil end
  local name = program:match("[^/\\]*$"):gsub("%.[eE][xX][eE]$", "")
  if name:find "^lua[%d.-]*$" or name:find "^luajit" then return program end
  return nil
end

c.tp_register_host("lua", own_interpreter() or versions.command())

local global_pool, global_hooks

---@param options table?
---@return polypool.Pool?, polypool.Error?
function polypool.new(options)
  local json, err, hooks = split_options(options)
  if not json then return nil, err end
  return Pool.adopt(hooks, c.tp_create(json))
end

--- Sets the global pool's options, before its first use.
---@param options table
---@return true?, polypool.Error?
function polypool.configure(options)
  local json, err, hooks = split_options(options)
  if not json then return nil, err end
  local _, failure = c.tp_global_configure(json)
  if failure then return nil, (errors.take(failure)) end
  global_hooks = hooks
  return true
end

--- The one pool that every binding in this process shares.
---@return polypool.Pool?, polypool.Error?
function polypool.global_pool()
  local err
  if not global_pool then global_pool, err = Pool.adopt(global_hooks, c.tp_global()) end
  return global_pool, err
end

--- `run` on the global pool.
---@param script string
---@param arg any
---@param options table?
---@return any, polypool.Error?
function polypool.run(script, arg, options)
  local pool, err = polypool.global_pool()
  if not pool then return nil, err end
  return pool:run(script, arg, options)
end

--- In a script, the task that is running.
---@return polypool.CurrentTask?
function polypool.current_task() return current.task() end

return polypool
