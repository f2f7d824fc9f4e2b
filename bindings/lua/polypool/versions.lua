-- What differs between LuaJIT and Lua 5.1 to 5.4, and between their systems.
-- luacheck: std max
local versions = {
  --- Whether leaving a `for` loop closes it.
  closes_loops = _VERSION >= "Lua 5.4",
  is_on_windows = package.config:sub(1, 1) == "\\",
  searchers = package.searchers or package.loaders,
}

--- The integer that a number equals, or nil.
---@type fun(value: any): integer?
versions.to_integer = math.tointeger or function(value)
  if type(value) == "number" and value % 1 == 0 and math.abs(value) < 2 ^ 53 then return value end
  return nil
end

--- Whether a value crosses as an integer.
---@param value any
---@return boolean
function versions.is_integer(value)
  if math.type then return math.type(value) == "integer" end
  return versions.to_integer(value) ~= nil
end

--- The first file that a list of templates, such as package.path, gives for a module.
---@type fun(name: string, templates: string): string?
versions.search_path = package.searchpath or function(name, templates)
  local stem = name:gsub("%.", "/")
  for template in templates:gmatch "[^;]+" do
    local path = template:gsub("%?", { ["?"] = stem })
    local file = io.open(path)
    if file then
      file:close()
      return path
    end
  end
  return nil
end

--- An object that calls `finalize` when it is collected. In Lua 5.1, a table cannot.
---@param finalize function
---@return table | userdata
function versions.on_collect(finalize)
  if _VERSION ~= "Lua 5.1" then return setmetatable({}, { __gc = finalize }) end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalize
  return proxy
end

--- The usual command for this kind of Lua.
---@return string
function versions.command()
  if package.loaded.jit then return "luajit" end
  return "lua" .. _VERSION:match "[%d.]+"
end

return versions
