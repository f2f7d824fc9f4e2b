-- Options as the JSON that the library checks. No option is known here.
local c = require "polypool.native"
local errors = require "polypool.errors"
local null = require("polypool.values").null

--- Leaves out the keys in `own`, which are this binding's.
---@param options table?
---@param own table<string, true>?
---@return string?, polypool.Error?
return function(options, own)
  if options == nil then return "{}" end
  if type(options) ~= "table" then return nil, errors.new(c.TP_INVALID, "options must be a table") end
  local given = {}
  for key, value in pairs(options) do
    if not (own and own[key]) then given[key] = value == math.huge and null or value end
  end
  if own and options.on_progress then given.progress = true end
  local bytes, why = c.encode(given, false, math.maxinteger)
  if not bytes then return nil, errors.new(c.TP_INVALID, "options" .. why) end
  local _, json, failure = c.tp_value_json(bytes, "options")
  if failure then return nil, errors.new(c.TP_INVALID, errors.take(failure).message) end
  return json
end
