-- What a running task says to its caller: progress, and the lines that it prints.
local c = require "polypool.native"

local STREAMS = { [c.TP_EVENT_STDOUT] = "stdout", [c.TP_EVENT_STDERR] = "stderr" }

local messages = {}

---@param event integer
---@return boolean
function messages.includes(event) return event == c.TP_EVENT_PROGRESS or STREAMS[event] ~= nil end

--- Calls the option that the event is for.
---@param options table
---@param event integer
---@param value any
---@param index integer? of a map's item
function messages.deliver(options, event, value, index)
  local stream = STREAMS[event]
  if stream and options.on_output then
    options.on_output { text = value, stream = stream, context = options.context or {}, index = index }
  elseif not stream and options.on_progress then
    options.on_progress(value)
  end
end

return messages
