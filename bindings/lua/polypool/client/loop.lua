-- What stops a map or a stream that is not read to its end.
local versions = require "polypool.versions"

--- Lua 5.4 closes this when it leaves a `for` loop. Otherwise the user may.
---@class polypool.Loop
---@field close fun() cancels what is left
local Loop = { __name = "polypool.loop" }

function Loop.__close(loop) loop.close() end

--- For an iterator to keep: when that is collected, its loop stops.
---@param stop fun() which must not refer to the guard
---@return { stop: fun() }
function Loop.guard(stop) return { stop = stop, finalizer = versions.on_collect(stop) } end

--- What a `for` loop takes.
---@param iterator function
---@param stop fun()
function Loop.of(iterator, stop)
  -- Compiled code would keep the iterator from the collector.
  if package.loaded.jit then package.loaded.jit.off(iterator) end
  local loop = setmetatable({ close = stop }, Loop)
  return iterator, loop, nil, loop
end

return Loop
