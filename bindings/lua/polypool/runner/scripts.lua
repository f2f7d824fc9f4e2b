-- Loads a script once, and finds its functions.
local c = require "polypool.native"
local versions = require "polypool.versions"

---@class polypool.Scripts
local Scripts = {}
Scripts.__index = Scripts

--- Where the loaded scripts are, the latest first.
local directories = {}
--- For each module that was found there, its directory.
local origins = {}

local function neighbour(directory, name)
  local stem = directory .. "/" .. name:gsub("%.", "/")
  for _, path in ipairs { stem .. ".lua", stem .. "/init.lua" } do
    if c.is_file(path) then return path end
  end
end

-- Not package.path, which cannot hold a directory with ";" or "?" in its name.
local function search_neighbours(name)
  for _, directory in ipairs(directories) do
    local path = neighbour(directory, name)
    if path then
      origins[name] = directory
      return assert(c.load_file(path)), path
    end
  end
end

--- Two scripts may each have a neighbour of the same name.
local function put_neighbours_first(directory)
  if #directories == 0 then table.insert(versions.searchers, 2, search_neighbours) end
  for name, origin in pairs(origins) do
    if origin ~= directory and neighbour(directory, name) then package.loaded[name] = nil end
  end
  for index = #directories, 1, -1 do
    if directories[index] == directory then table.remove(directories, index) end
  end
  table.insert(directories, 1, directory)
end

---@param worker_data any
---@return polypool.Scripts
function Scripts.new(worker_data) return setmetatable({ worker_data = worker_data, by_path = {} }, Scripts) end

---@param path string
---@return table
function Scripts:load(path)
  if self.by_path[path] then return self.by_path[path] end
  local directory, real_directory = c.directories_of(path)
  put_neighbours_first(directory)
  -- What lies beside a link's target comes before what lies beside the link.
  put_neighbours_first(real_directory)
  local chunk, why = c.load_file(path)
  if not chunk then error(why, 0) end
  local script = chunk()
  if type(script) ~= "table" then script = { main = script } end
  if script.__setup__ then script.__setup__(self.worker_data) end
  self.by_path[path] = script
  table.insert(self, script)
  return script
end

---@param path string
---@param name string?
---@return function
function Scripts:entry(path, name)
  local found = self:load(path)[name or "main"]
  if type(found) == "function" and name ~= "__setup__" and name ~= "__teardown__" then return found end
  if name then error(('it returns no table with a function named "%s"'):format(name), 0) end
  error('it returns neither a function nor a table with a function named "main"', 0)
end

function Scripts:tear_down()
  for index = #self, 1, -1 do
    local teardown = table.remove(self, index).__teardown__
    if teardown then
      local ok, why = pcall(teardown)
      if not ok then io.stderr:write(tostring(why), "\n") end
    end
  end
end

--- In a caller, whose process is not replaced: the next task reads the files again.
function Scripts:forget()
  self:tear_down()
  self.by_path = {}
  for name in pairs(origins) do
    package.loaded[name] = nil
  end
end

return Scripts
