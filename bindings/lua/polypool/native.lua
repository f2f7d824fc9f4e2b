-- The C module for this version of Lua. LuaJIT uses that of 5.1.
local name = "polypool.native" .. _VERSION:gsub("%D", "")

local ok, module = pcall(require, name)
if ok then return module end
error(("polypool has no module for %s; build it where that version's headers are: %s"):format(_VERSION, module), 0)
