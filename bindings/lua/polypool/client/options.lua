-- Options as the library takes them. It checks them all.
local c = require "polypool.native"
local errors = require "polypool.values.errors"
local null = require("polypool.values.marks").null
local versions = require "polypool.versions"

local options = {
  --- The task options that this binding deals with itself.
  OWN = { on_progress = true, on_output = true, on_done = true, await = true, context = true },
}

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

local function to_json(value, name)
  local bytes, why = c.encode(value, false, LARGEST_OPTIONS)
  if not bytes then return nil, errors.new(c.TP_INVALID, name .. why) end
  local _, json, failure = c.tp_value_json(bytes, name)
  if failure then return nil, errors.new(c.TP_INVALID, errors.take(failure).message) end
  return json
end

local function must_be(name, what) return errors.new(c.TP_INVALID, ('"%s" must be %s'):format(name, what)) end

--- A copy of the options, with those of `more` over them.
---@param given table?
---@param more table?
---@return table
function options.merged(given, more)
  local all = {}
  for key, value in pairs(given or {}) do
    all[key] = value
  end
  for key, value in pairs(more or {}) do
    all[key] = value
  end
  return all
end

local function is_table_or_nil(value) return value == nil or type(value) == "table" end

---@param given any
---@return polypool.Error?
function options.check_type(given)
  if not is_table_or_nil(given) then return errors.new(c.TP_INVALID, "options must be a table") end
end

--- As `merged`, for a caller's options. What is no table stays as it is, for its task to refuse.
---@param given any
---@param more table
function options.extended(given, more)
  if not is_table_or_nil(given) then return given end
  return options.merged(given, more)
end

---@param given table?
---@return string?, polypool.Error?
function options.json(given)
  if given == nil then return "{}" end
  local wrong = options.check_type(given)
  if wrong then return nil, wrong end
  local plain = {}
  for key, value in pairs(given) do
    plain[key] = value
    if value == math.huge then plain[key] = null end
  end
  return to_json(plain, "options")
end

--- A pool's options that are functions, which each of its tasks inherits.
---@alias polypool.Hooks { context: (fun(): table?)?, on_output: function? }

--- Parts a pool's options into the library's JSON and the hooks, if there are any.
---@param given table?
---@return string?, polypool.Error?, polypool.Hooks?
function options.of_pool(given)
  if type(given) ~= "table" then return options.json(given) end
  local rest, hooks = options.merged(given), {}
  for _, name in ipairs { "context", "on_output" } do
    if rest[name] ~= nil and type(rest[name]) ~= "function" then return nil, must_be(name, "a function for a pool") end
    hooks[name] = rest[name]
    rest[name] = nil
  end
  local json, err = options.json(rest)
  return json, err, next(hooks) and hooks
end

--- A task's options, with what it inherits. Its context is a copy, as the caller may reuse the table.
---@param given table?
---@param hooks polypool.Hooks?
---@return table?, polypool.Error?
function options.inherit(given, hooks)
  local all = options.merged({ on_output = hooks and hooks.on_output }, given)
  local inherited = nil
  if hooks and hooks.context then inherited = hooks.context() end
  if not is_table_or_nil(inherited) then return nil, must_be("context", "a function that gives a table or nil") end
  if not is_table_or_nil(all.context) then return nil, must_be("context", "a table") end
  if inherited or all.context then all.context = options.merged(inherited, all.context) end
  return all
end

--- Checks the options that the library never sees.
---@param given table
---@return polypool.Error?
function options.check_own(given)
  local await = given.await
  if await and await ~= true and type(await) ~= "function" then return must_be("await", "true, false or a function") end
  if given.on_output and type(given.on_output) ~= "function" then return must_be("on_output", "a function") end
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
  if given.on_output then
    of_script = of_script or {}
    of_script.output = true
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

---@param draft userdata
---@param context table
---@return polypool.Error?
function options.set_context(draft, context)
  local json, err = to_json(context, "context")
  if not json then return err end
  local _, failure = c.tp_draft_context(draft, json)
  return failure and (errors.take(failure))
end

return options
