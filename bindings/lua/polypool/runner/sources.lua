-- Tells a shared pool which files of code this worker loads, so that it notices when one changes.
local c = require "polypool.native"
local versions = require "polypool.versions"

local sources = {}

local function noting(load)
  return function(...)
    local path = ...
    if type(path) == "string" then c.note_source(path) end
    return load(...)
  end
end

--- A searcher that finds nothing itself. It notes the file that the standard ones will find.
local function note_module(name)
  local path = versions.search_path(name, package.path)
    or versions.search_path(name, package.cpath)
    or versions.search_path(name:match "^[^.]*", package.cpath)
  if path then c.note_source(path) end
end

function sources.track()
  -- luacheck: globals dofile loadfile package.loadlib
  dofile = noting(dofile)
  loadfile = noting(loadfile)
  c.load_file = noting(c.load_file)
  package.loadlib = noting(package.loadlib)
  -- After the searchers of package.preload and of the runner.
  table.insert(versions.searchers, 3, note_module)
end

return sources
