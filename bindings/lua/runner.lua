-- A Lua worker. It uses the polypool module that lies beside this file.
local home = arg[0]:match "^(.*)/"

package.preload["polypool.native"] = assert(package.loadlib(home .. "/polypool/native.so", "luaopen_polypool_native"))
table.insert(package.searchers, 2, function(name)
  local part = name == "polypool" and "init" or name:match "^polypool%.(.+)"
  return part and assert(loadfile(home .. "/polypool/" .. part:gsub("%.", "/") .. ".lua"))
end)

local c = require "polypool.native"
local errors = require "polypool.values.errors"
local Scripts = require "polypool.runner.scripts"
local Worker = require "polypool.runner.worker"

local _, handle, failure = c.tp_worker_open(0)
if failure then error(errors.take(failure)) end
c.print_blocking(io.stdout, 1)
c.print_blocking(io.stderr, 2)

local scripts = Scripts.new(Worker.data(handle))
Worker.serve(handle, scripts)
scripts:tear_down()
