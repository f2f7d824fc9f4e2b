-- As values.js. For a sample that Lua cannot hold, it asks the script for it.
local polypool = require "polypool"
local values = dofile(arg[0]:match "^(.*)/" .. "/../../scripts/values.lua")

for name, sample in pairs(values.samples) do
  local value, err = polypool.run(arg[1], sample, { name = "echo_" .. name })
  if not err then values.verify(name, value) end
  print(name, err and err.code or "ok")
end
for _, name in ipairs(arg[1]:find "%.lua$" and {} or { "unsigned_integer", "typed_arrays", "matrix" }) do
  print(name, select(2, polypool.run(arg[1], nil, { name = "give_" .. name })).code)
end
