local c = require "polypool.native"
local errors = require "polypool.values.errors"

--- Stands for a value that was stored once.
---@class polypool.Share
---@field value any as a task receives it
local Share = require("polypool.values.marks").Share
Share.__name = "polypool.share"

--- The memory goes once the last task that has the value has ended.
function Share:close()
  c.close_share(self.core)
  self.is_closed = true
  self.value = nil
end

Share.__close = Share.close

function Share.__index(share, key)
  if key ~= "value" then return Share[key] end
  if share.is_closed then error(errors.new(c.TP_INVALID, "the shared value is closed"), 2) end
  local value, failure = c.read_share(share.core)
  if failure then error((errors.take(failure)), 2) end
  share.value = value
  return value
end

local function check(options)
  if type(options) ~= "table" then return "options must be a table" end
  for key, value in pairs(options) do
    if key ~= "writable" then return ('unknown option "%s"; share takes only "writable"'):format(tostring(key)) end
    if type(value) ~= "boolean" then return '"writable" must be true or false' end
  end
end

---@param pool userdata?
---@param value any
---@param options { writable: boolean? }?
---@return polypool.Share?, polypool.Error?
return function(pool, value, options)
  if not pool then return nil, errors.closed() end
  if options == nil then options = {} end
  local why = check(options)
  if why then return nil, errors.new(c.TP_INVALID, why) end
  local core, failure = c.share_value(pool, value, options.writable == true)
  if failure then return nil, (errors.take(failure)) end
  return setmetatable({ core = core }, Share)
end
