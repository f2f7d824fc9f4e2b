-- The values that a plain Lua table or string cannot stand for.
local c = require "polypool.native"
local versions = require "polypool.versions"

local null, Array, Bytes, Timestamp, Map, Share = c.marks()
local values = { null = null, Share = Share }

Array.__name = "polypool.array"
Map.__name = "polypool.dict"

Bytes.__name = "polypool.bytes"
function Bytes.__tostring(bytes) return bytes.data end
function Bytes.__eq(a, b) return a.data == b.data end

-- Bytes hold their `data`; or, in a shared value, a `region` of mapped memory.
local methods = {}
local function region_of(bytes) return rawget(bytes, "region") end

--- The data of read-only regions, so that `.data` copies once.
local copies = setmetatable({}, { __mode = "k" })

---@return integer
function methods:len()
  local region = region_of(self)
  return region and c.region_size(region) or #self.data
end

Bytes.__len = methods.len

function Bytes.__index(bytes, key)
  local region = region_of(bytes)
  if key ~= "data" or not region then return methods[key] end
  local data = copies[region] or c.read_region(region, 0, methods.len(bytes))
  if not c.region_is_writable(region) then copies[region] = data end
  return data
end

function Bytes.__newindex(bytes, key, value)
  if region_of(bytes) then error("shared bytes have no fields to set; use :write", 2) end
  rawset(bytes, key, value)
end

--- As string.sub. Of shared bytes, it copies only that part.
---@param first integer
---@param last integer?
---@return string
function methods:sub(first, last)
  local region = region_of(self)
  if not region then return self.data:sub(first, last) end
  local size = self:len()
  last = last or -1
  first = math.max(first < 0 and size + first + 1 or first, 1)
  last = math.min(last < 0 and size + last + 1 or last, size)
  if first > last then return "" end
  return c.read_region(region, first - 1, last - first + 1)
end

--- Changes the bytes of a writable shared value, from a position that starts at 1.
---@param position integer
---@param data string
function methods:write(position, data)
  local region = region_of(self)
  if not region then error("only the bytes of a writable shared value can be written", 2) end
  c.write_region(region, position - 1, data)
end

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
  seconds, nanoseconds = versions.to_integer(seconds), versions.to_integer(nanoseconds or 0)
  if not (seconds and nanoseconds and nanoseconds >= 0 and nanoseconds < 1e9) then
    error("polypool.timestamp takes whole seconds, and nanoseconds from 0 to 999999999", 2)
  end
  return setmetatable({ seconds = seconds, nanoseconds = nanoseconds }, Timestamp)
end

return values
