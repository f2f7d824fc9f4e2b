-- As share.js.
local polypool = require "polypool"

io.stdout:setvbuf "line"
local script, size = arg[1], tonumber(arg[2])
local pool = assert(polypool.global_pool())
local shared = assert(pool:share { name = "table", bytes = polypool.bytes(("\1"):rep(size - 1) .. "\2") })
local function describe(id)
  local value, err = pool:run(script, { id = id, inside = { shared } }, { name = "describe" })
  return value or err.message
end
print(describe(7))
assert(not select(2, pool:run(script, shared, { name = "scribble" })))
print(describe(8))

local counts, items = assert(pool:share(polypool.bytes(("\0"):rep(100)), { writable = true })), {}
counts.value:write(1, "\40")
for index = 0, 99 do
  items[index + 1] = { bytes = counts, index = index }
end
for _, _, err in pool:map(script, items, { name = "increment" }) do
  assert(not err, err)
end
print(table.concat({ counts.value.data:byte(1, -1) }, " "))

io.read()
shared:close()
counts:close()
print(describe(9))
io.read "a"
