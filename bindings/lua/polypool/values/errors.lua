-- Failures as tables, and to and from the library's errors.
local c = require "polypool.native"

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

function Error.__concat(left, right) return tostring(left) .. tostring(right) end

local errors = {}

---@param status integer
---@param message string
---@return polypool.Error
function errors.new(status, message)
  return setmetatable({ code = c.tp_status_name(status), message = message }, Error)
end

---@return polypool.Error
function errors.closed() return errors.new(c.TP_CLOSED, "the pool is closed") end

--- The failure of a call. Frees the tp_error.
---@param handle userdata
---@return polypool.Error, string type
function errors.take(handle)
  local err, kind = errors.new(c.tp_error_status(handle), c.tp_error_message(handle)), c.tp_error_type(handle)
  c.tp_error_free(handle)
  return err, kind
end

local function unless(absent, value)
  if value ~= absent then return value end
end

local function read(status, handle)
  local err = errors.new(status, c.tp_error_get(handle, c.TP_PART_MESSAGE))
  err.type = unless("", c.tp_error_get(handle, c.TP_PART_TYPE))
  err.stack = unless("", c.tp_error_get(handle, c.TP_PART_STACK))
  err.exit_code = unless(-1, c.tp_error_exit_code(handle))
  err.signal = unless(0, c.tp_error_signal(handle))
  local fields = c.decode(c.tp_error_get(handle, c.TP_PART_FIELDS)) or {}
  if next(fields) or err.type or status == c.TP_SCRIPT_ERROR then err.fields = fields end
  local cause = c.tp_error_cause(handle)
  err.cause = cause and read(status, cause)
  return err
end

--- The failure of a task, with all that came along. Frees the tp_error.
---@param handle userdata
---@return polypool.Error
function errors.take_whole(handle)
  local err = read(c.tp_error_status(handle), handle)
  c.tp_error_free(handle)
  return err
end

local function is_own_frame(line)
  local text = line:gsub("\\", "/")
  return text:find "/polypool/client/%a+%.lua:" or text:find "/polypool/init%.lua:" or text:find "^%s*%(%.*tail call"
end

--- The stack above the caller, from the first frame that is not this binding's.
local function users_stack()
  local lines = {}
  for line in debug.traceback("", 3):gmatch "\n(\t[^\n]*)" do
    if lines[1] or not is_own_frame(line) then lines[#lines + 1] = line end
  end
  return "stack traceback:\n" .. table.concat(lines, "\n")
end

--- A timeout or a crash has no stack from its script, and gets that of the code that waits for it.
---@param err polypool.Error
---@return polypool.Error
function errors.with_callers_stack(err)
  if err.stack or (err.code ~= "TP_TIMEOUT" and err.code ~= "TP_WORKER_DIED") then return err end
  err.stack = users_stack()
  return err
end

local function as_text(value)
  local ok, text = pcall(tostring, value)
  return ok and text or "the error cannot be printed"
end

local function is_field_name(key)
  return type(key) == "string" and key ~= "message" and key ~= "type" and c.is_text(key)
    and not key:find("\0", 1, true)
end

local function describe_table(handle, thrown)
  c.tp_error_set(handle, c.TP_PART_MESSAGE, as_text(thrown.message or thrown))
  if type(thrown.type) == "string" then c.tp_error_set(handle, c.TP_PART_TYPE, thrown.type) end
  for key, value in pairs(thrown) do
    local bytes = is_field_name(key) and c.encode(value, false, c.TP_MAX_FIELD_SIZE)
    if bytes then c.tp_error_add_field(handle, key, bytes) end
  end
end

--- What a script threw or returned as its error, as a tp_error that the caller frees.
---@param status integer
---@param thrown any
---@param stack string?
---@return userdata
function errors.from_thrown(status, thrown, stack)
  local handle = c.tp_error_create(status)
  if stack then c.tp_error_set(handle, c.TP_PART_STACK, stack) end
  -- A table's metamethods may throw as well.
  local is_described = type(thrown) == "table" and pcall(describe_table, handle, thrown)
  if not is_described then c.tp_error_set(handle, c.TP_PART_MESSAGE, as_text(thrown)) end
  return handle
end

return errors
