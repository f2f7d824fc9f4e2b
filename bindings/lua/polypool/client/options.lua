-- Options as the library takes them. It checks them all.
local c = require "polypool.native"
local errors = require "polypool.values.errors"
local null = require("polypool.values.marks").null
local versions = require "polypool.versions"

local options = {}

local NOT_GIVEN = 0 / 0
local LARGEST_OPTIONS = 2 ^ 52

local function as_key(value)
  if type(value) == "string" then return value end
  if versions.is_integer(value) then return ("%d"):format(value) end
end

local function as_count(value)
  if versions.is_integer(value) then return value end
end

local function as_duration(value)
  if value == null then return math.huge end
  if type(value) == "number" and value >= 0 then return value end
end

--- The options that may differ for each task at no cost. A value that its function does not take
--- stays with the other options, so that the library says what is wrong with it.
local TERMS = {
  key = as_key,
  priority = as_count,
  retries = as_count,
  timeout_ms = as_duration,
  queue_timeout_ms = as_duration,
  grace_ms = as_duration,
}

---@param given table?
---@return string?, polypool.Error?
function options.json(given)
  if given == nil then return "{}" end
  if type(given) ~= "table" then return nil, errors.new(c.TP_INVALID, "options must be a table") end
  local plain = {}
  for key, value in pairs(given) do
    plain[key] = value
    if value == math.huge then plain[key] = null end
  end
  local bytes, why = c.encode(plain, false, LARGEST_OPTIONS)
  if not bytes then return nil, errors.new(c.TP_INVALID, "options" .. why) end
  local _, json, failure = c.tp_value_json(bytes, "options")
  if failure then return nil, errors.new(c.TP_INVALID, errors.take(failure).message) end
  return json
end

--- Checks the options that the library never sees.
---@param given table
---@return polypool.Error?
function options.check_own(given)
  local await = given.await
  if await and await ~= true and type(await) ~= "function" then
    return errors.new(c.TP_INVALID, '"await" must be true, false or a function')
  end
end

--- Parts a task's options into its script's and its terms. Each is nil if there are none.
---@param given table
---@param own table<string, true> this binding's options, which are left out
---@return table?, table?
function options.split(given, own)
  local of_script, terms
  for key, value in pairs(given) do
    local term = TERMS[key] and TERMS[key](value)
    if term then
      terms = terms or {}
      terms[key] = term
    elseif not own[key] then
      of_script = of_script or {}
      of_script[key] = value
    end
  end
  if given.on_progress then
    of_script = of_script or {}
    of_script.progress = true
  end
  return of_script, terms
end

---@param draft userdata
---@param terms table
---@return polypool.Error?
function options.set_terms(draft, terms)
  local _, failure = c.tp_draft_terms(
    draft,
    terms.key,
    terms.priority or NOT_GIVEN,
    terms.timeout_ms or NOT_GIVEN,
    terms.queue_timeout_ms or NOT_GIVEN,
    terms.grace_ms or NOT_GIVEN,
    terms.retries or NOT_GIVEN
  )
  return failure and (errors.take(failure))
end

return options
