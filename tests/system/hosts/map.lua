-- As map.js.
local polypool = require "polypool"
local c = require "polypool.native"

local script, count, data, timeout, retries = ...
assert(polypool.configure { core_workers = 2, worker_data = c.from_json(data) })
local numbers = {}
for n = 0, count - 1 do
  numbers[n + 1] = n
end
local options = { settle = true, timeout_ms = timeout * 1000, retries = tonumber(retries) }
for _, value, err in polypool.global_pool():map(script, numbers, options) do
  print(err and err.code or value)
end
