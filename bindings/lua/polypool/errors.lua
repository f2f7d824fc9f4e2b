-- Failures as tables, and to and from the records that cross a channel.
local c = require "polypool.native"
local null = require("polypool.values").null

---@class polypool.Error
---@field code string a status name, such as "TP_TIMEOUT"
---@field message string
---@field type string? the class of a script's own error
---@field stack string?
---@field fields table?
---@field cause polypool.Error?
---@field exit_code integer?
---@field signal integer?
local Error = { __name = "polypool.error" }

function Error.__tostring(err)
  return ("%s: %s%s"):format(err.code, err.type and err.type .. ": " or "", err.message)
end

local errors = {}
local MOST_FIELD_BYTES = 1 << 20

---@param status integer
---@param message string
---@return polypool.Error
function errors.new(status, message)
  return setmetatable({ code = c.tp_status_name(status), message = message }, Error)
end

--- Frees a tp_error.
---@param handle userdata
---@return polypool.Error, string type
function errors.take(handle)
  local err, kind = errors.new(c.tp_error_status(handle), c.tp_error_message(handle)), c.tp_error_type(handle)
  c.tp_error_free(handle)
  return err, kind
end

local ABSENT = { [null] = true, [""] = true }

local function from_record(code, record)
  for key, value in pairs(record) do
    if ABSENT[value] and key ~= "message" then record[key] = nil end
  end
  record.code, record.native = code, nil
  if record.exit_code == -1 then record.exit_code = nil end
  if record.signal == 0 then record.signal = nil end
  record.cause = record.cause and from_record(code, record.cause)
  return setmetatable(record, Error)
end

---@param status integer
---@param bytes string
---@return polypool.Error
function errors.decode(status, bytes)
  local record, why = c.decode(bytes)
  if type(record) ~= "table" then return errors.new(status, "error" .. (why or ": it is malformed")) end
  return from_record(c.tp_status_name(status), record)
end

local function as_text(value)
  local ok, text = pcall(tostring, value)
  if not ok then return "the error cannot be printed" end
  if utf8.len(text) then return text end
  return (text:gsub("[\128-\255]", function(byte) return ("\\x%02x"):format(byte:byte()) end))
end

--- The record of what a script threw or returned as its error.
---@param thrown any
---@param stack string?
---@return string
function errors.encode(thrown, stack)
  local record = { stack = stack and as_text(stack) }
  if type(thrown) ~= "table" then
    record.message = as_text(thrown)
  else
    record.message = as_text(thrown.message or thrown)
    record.type = type(thrown.type) == "string" and as_text(thrown.type) or nil
    record.fields = {}
    for key, value in pairs(thrown) do
      local is_field = type(key) == "string" and key ~= "message" and key ~= "type"
      if is_field and c.encode({ key, value }, false, MOST_FIELD_BYTES) then record.fields[key] = value end
    end
  end
  return assert(c.encode(record, false, math.maxinteger))
end

return errors
