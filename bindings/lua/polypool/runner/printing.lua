-- What a script prints arrives at once, in whole lines, and even through a pipe that is full.
local c = require "polypool.native"

local printing = {}

local stdout, stderr, concat, select = io.stdout, io.stderr, table.concat, select

--- Lua's own writes a line in pieces, to C's stdout, which not every system lets us replace.
local function print_line(...)
  local words = { ... }
  for index = 1, select("#", ...) do
    words[index] = tostring(words[index])
  end
  stdout:write(concat(words, "\t") .. "\n")
  stdout:flush()
end

function printing.set_up()
  for descriptor, file in ipairs { stdout, stderr } do
    file:setvbuf "no"
    c.print_blocking(file, descriptor)
  end
  -- luacheck: globals print
  print = print_line
end

return printing
