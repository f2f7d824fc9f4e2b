-- The same functions as in shares.js.
local tasks = {}

local function byte_at(bytes, position) return bytes:sub(position, position):byte() end

function tasks.describe(arg)
  local name, bytes = arg.inside[1].name, arg.inside[1].bytes
  return table.concat({ arg.id, name, #bytes, byte_at(bytes, 1), byte_at(bytes, -1) }, " ")
end

function tasks.scribble(arg)
  pcall(arg.bytes.write, arg.bytes, 1, "\99")
  pcall(function() arg.bytes.data = "\99" end)
end

function tasks.increment(arg)
  local position = arg.index + 1
  arg.bytes:write(position, string.char(byte_at(arg.bytes, position) + 1))
end

function tasks.hold(arg)
  local file <close> = assert(io.open(arg.gate))
  file:read "a"
  return byte_at(arg.bytes, -1)
end

return tasks
