-- A Lua worker. It uses the polypool module that lies beside this file.
local folder = arg[0]:match "^(.*)runner%.lua$" .. "polypool/"
local extension = package.config:sub(1, 1) == "\\" and ".dll" or ".so"

-- luacheck: read globals package.searchers package.loaders
table.insert(package.searchers or package.loaders, 2, function(name)
  local binary = name:match "^polypool%.(native%d+)$"
  if binary then return assert(package.loadlib(folder .. binary .. extension, "luaopen_polypool_" .. binary)) end
  local part = name == "polypool" and "init" or name:match "^polypool%.(.+)"
  return part and assert(loadfile(folder .. part:gsub("%.", "/") .. ".lua"))
end)

local c = require "polypool.native"
local errors = require "polypool.values.errors"
local Scripts = require "polypool.runner.scripts"
local Worker = require "polypool.runner.worker"

local _, handle, failure = c.tp_worker_open(0)
if failure then error(tostring((errors.take(failure)))) end
require("polypool.runner.printing").set_up()

local config = Worker.config(handle)
if config.tracks_sources then require("polypool.runner.sources").track() end
local scripts = Scripts.new(config.worker_data)
Worker.serve(handle, scripts)
scripts:tear_down()
