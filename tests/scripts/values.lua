-- The samples of tests/system/test_values.py, as Lua holds them.
local polypool = require "polypool"
local null, array, bytes, timestamp = polypool.null, polypool.array, polypool.bytes, polypool.timestamp

local deep = array()
for _ = 1, 499 do
  deep = { deep }
end

local samples = {
  null = null,
  booleans = { true, false },
  small_integers = { 0, -1, 255, 2147483648, -2147483649, 9007199254740991 },
  large_integers = math.type and { 9007199254740993, math.maxinteger, math.mininteger },
  floats = { 0.1, -1.5e300, 5e-324 },
  negative_zero = -1 / math.huge,
  not_finite = { 0 / 0, math.huge, -math.huge },
  text = { "", "é😀\0", "\239\187\191" .. ("x"):rep(300) },
  bytes = { bytes "", bytes "\0\255", bytes "text" },
  timestamps = { timestamp(1700000000, 123000000), timestamp(-2, 500000000), timestamp(0) },
  empties = { array = array(), map = {} },
  nulls_inside = { null, { a = null }, null },
  awkward_keys = { __proto__ = 1, constructor = 2, toJSON = 3, [""] = 4 },
  integer_keys = polypool.dict { "a", "b" },
  deep = deep,
}

local function same(got, expected)
  if type(got) ~= "table" or type(expected) ~= "table" then
    return got == expected and tostring(got) == tostring(expected) or (got ~= got and expected ~= expected)
  end
  if getmetatable(expected) and getmetatable(got) ~= getmetatable(expected) then return false end
  for key in pairs(got) do
    if expected[key] == nil then return false end
  end
  for key, item in pairs(expected) do
    if not same(got[key], item) then return false end
  end
  return true
end

local values = { samples = samples }

function values.verify(name, value) assert(same(value == nil and null or value, samples[name]), name .. " differs") end

for _, name in ipairs { "unsigned_integer", "typed_arrays", "matrix" } do
  values["echo_" .. name] = function() error "this should not have arrived" end
end
for name, sample in pairs(samples) do
  values["give_" .. name] = function() return sample end
  values["echo_" .. name] = function(value)
    values.verify(name, value)
    return value
  end
end

return values
