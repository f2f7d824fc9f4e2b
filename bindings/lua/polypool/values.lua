-- The values that a plain Lua table or string cannot stand for.
local c = require "polypool.native"

local null, Array, Bytes, Timestamp, Map = c.marks()
local values = { null = null }

Array.__name = "polypool.array"
Map.__name = "polypool.dict"

Bytes.__name = "polypool.bytes"
function Bytes.__tostring(bytes) return bytes.data end
function Bytes.__len(bytes) return #bytes.data end
function Bytes.__eq(a, b) return a.data == b.data end

Timestamp.__name = "polypool.timestamp"
function Timestamp.__eq(a, b) return a.seconds == b.seconds and a.nanoseconds == b.nanoseconds end

--- Marks a table as an array, which matters when it is empty.
---@param items table?
---@return table
function values.array(items) return setmetatable(items or {}, Array) end

--- Marks a table as a map, which matters when its keys are 1 to n.
---@param entries table?
---@return table
function values.dict(entries) return setmetatable(entries or {}, Map) end

--- Marks a string as bytes, not text.
---@param data string
---@return { data: string }
function values.bytes(data)
  if type(data) ~= "string" then error("polypool.bytes takes a string", 2) end
  return setmetatable({ data = data }, Bytes)
end

---@param seconds integer since 1970, in UTC
---@param nanoseconds integer?
---@return { seconds: integer, nanoseconds: integer }
function values.timestamp(seconds, nanoseconds)
  seconds, nanoseconds = math.tointeger(seconds), math.tointeger(nanoseconds or 0)
  if not (seconds and nanoseconds and nanoseconds >= 0 and nanoseconds < 1e9) then
    error("polypool.timestamp takes whole seconds, and nanoseconds from 0 to 999999999", 2)
  end
  return setmetatable({ seconds = seconds, nanoseconds = nanoseconds }, Timestamp)
end

return values
