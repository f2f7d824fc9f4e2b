-- The C module for this version of Lua. LuaJIT uses that of 5.1.
local name = "polypool.native" .. _VERSION:gsub("%D", "")

-- A module for Windows cannot say where its libraries are, but finds one that is loaded.
if require("polypool.versions").is_on_windows then
  local folder = debug.getinfo(1, "S").source:match "^@(.*)native%.lua$" or ""
  package.loadlib((folder:gsub("/", "\\")) .. "..\\..\\..\\polypool.dll", "*")
end

local ok, module = pcall(require, name)
if ok then return module end
error(("polypool has no module for %s; build it where that version's headers are: %s"):format(_VERSION, module), 0)
