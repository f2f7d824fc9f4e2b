-- Usage: records.lua COUNT. Prints the seconds that an echo of so many takes, on a warm pool.
local uv = require "luv"

local script = arg[0]:match "^(.*)/" .. "/../lua/work.lua"
local pool = assert(require("polypool").new {})
assert(pool:run(script, "warm"))

local rows, start = {}, uv.hrtime()
for id = 1, tonumber(arg[1]) do
  rows[id] = { id = id, name = "user " .. id }
end
local echo = assert(pool:run(script, rows))
assert(#echo == #rows and echo[#echo].name == rows[#rows].name)
print((uv.hrtime() - start) / 1e9)
pool:close()
