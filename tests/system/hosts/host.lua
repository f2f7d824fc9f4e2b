-- As host.js.
local polypool = require "polypool"
local c = require "polypool.native"

for line in io.lines() do
  local script, name, arg = line:match "(.*)\t(.*)\t(.*)"
  local value, err = polypool.run(script, c.from_json(arg), { name = name })
  local _, json = c.tp_value_json(c.encode(value, false, 1 << 30), "result")
  io.write(err and err.code .. " " .. err.message or "TP_OK " .. json, "\n"):flush()
end
