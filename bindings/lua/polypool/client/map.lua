-- A map, for a `for` loop. The library batches, orders and bounds it; this feeds it and reads it.
local c = require "polypool.native"
local errors = require "polypool.values.errors"
local Loop = require "polypool.client.loop"
local messages = require "polypool.client.messages"
local task_options = require "polypool.client.options"

local OWN_OPTIONS = task_options.merged(task_options.OWN, { ordered = true, settle = true, window = true })
-- A slow input is read for this long at a time, so that it holds back no result.
local READING_MS = 1

--- The outcomes of neighbouring items.
---@class polypool.Outcomes
---@field position integer how many items come before them
---@field count integer
---@field values table
---@field errors table<integer, polypool.Error>?

---@class polypool.Map
---@field handle userdata? nil once it has ended
---@field read integer items taken from the input
---@field arrived polypool.Outcomes[] not yet given out, from `first` to `last`
---@field err polypool.Error? why it took no more items
local Map = {}
Map.__index = Map

local function window_of(options)
  if not options.window then return 0 end
  return math.ceil(math.min(math.max(options.window, 1), 2 ^ 31))
end

function Map:open(path)
  local queue, options = self.queue, self.options
  local script, err = queue:prepare(path, options, OWN_OPTIONS)
  if not script then return err end
  local flags = 0
  if options.ordered == false then flags = flags + c.TP_MAP_UNORDERED end
  if options.settle then flags = flags + c.TP_MAP_SETTLE end
  local tag = queue.last_map_tag + 1
  local _, handle, failure = c.tp_map_create(queue.handle, script.handle, tag, queue.draft, flags, self.window, 0)
  if failure then
    local refusal, kind = errors.take(failure)
    if queue:recovers_from(kind) then return self:open(path) end
    return refusal
  end
  self.handle, self.tag, self.format = handle, tag, script.format
  queue.last_map_tag = tag
  queue.maps[tag] = self
end

--- Cancels what is left.
---@param err polypool.Error?
function Map:release(err)
  if not self.handle then return end
  c.tp_map_free(self.handle, c.TP_CANCEL_ANY)
  self.queue.maps[self.tag] = nil
  self.handle, self.err = nil, err
  self.queue.agenda:notify(self)
end

function Map:next_input()
  local input = self.input
  local item
  if type(input) == "function" then item = input() else item = input[self.read + 1] end
  if item == nil then self.input = nil else self.read = self.read + 1 end
  return item
end

--- Each of these two adds up to `room` items, and gives the last one's status.
function Map:add_from_sequence(room)
  local queue = self.queue
  local status, read = c.add_items(self.handle, queue.draft, self.format, queue.limit, self.input, self.read, room)
  self.read = read
  if self.input[read + 1] == nil then self.input = nil end
  return status
end

--- The input is code, which may yield, or even close the pool.
function Map:add_from_code(room)
  local queue, deadline = self.queue, c.now_ms() + READING_MS
  for _ = 1, room do
    local item = self:next_input()
    if item == nil or not self.handle then break end
    local status = c.add_item(self.handle, queue.draft, self.format, queue.limit, item)
    if status ~= c.TP_OK then return status end
    if c.now_ms() > deadline then break end
  end
  return c.TP_OK
end

--- Says how many outcomes were given out, and adds the items that there is room for.
---@param given integer
---@return boolean added
function Map:feed(given)
  local room = self.handle and c.tp_map_room(self.handle, given) or 0
  if room <= 0 or not self.input then return false end
  local is_sequence = type(self.input) == "table" and getmetatable(self.input) == nil
  local status = is_sequence and self:add_from_sequence(room) or self:add_from_code(room)
  if status == c.TP_CALLER_RUNS then self.queue:run_here(self.tag) end
  if self.handle and not self.input then c.tp_map_end(self.handle) end
  return true
end

function Map:read_outcomes(event, value, err, index)
  local position, count = c.tp_queue_items(self.queue.handle, index)
  local outcomes = { position = position, count = count, values = { value } }
  if event == c.TP_EVENT_RESULTS then
    outcomes.values, outcomes.errors = c.read_results(self.queue.handle, index)
    for item, message in pairs(outcomes.errors or {}) do
      outcomes.errors[item] = errors.new(c.TP_BAD_VALUE, message)
    end
  elseif err then
    outcomes.errors = {}
    for item = 1, count do
      outcomes.errors[item] = err
    end
  end
  return outcomes
end

--- For the queue: one of the map's events.
function Map:receive(event, value, err, index)
  local on_done = self.options.on_done
  if event == c.TP_EVENT_RESULT then return self:release(err) end
  if messages.includes(event) then
    local position = c.tp_queue_items(self.queue.handle, index)
    if not err then messages.deliver(self.options, event, value, position + 1) end
    return
  end
  -- Even a list of no results may mean that there is room for more input.
  self.has_news = true
  self.queue.agenda:notify(self)
  local outcomes = self:read_outcomes(event, value, err, index)
  if outcomes.count == 0 then return end
  self.last = self.last + 1
  self.arrived[self.last] = outcomes
  if not on_done then return end
  for item = 1, outcomes.count do
    self.queue.agenda:add(on_done, outcomes.values[item], outcomes.errors and outcomes.errors[item])
  end
end

local function has_news(map) return map.has_news or not map.handle end

--- Waits for more outcomes. Nil at the end.
---@param given integer in all
---@return polypool.Outcomes?
function Map:next_outcomes(given)
  while self.handle and self.first > self.last do
    self.has_news = false
    local added, await = self:feed(0), self.options.await
    if not await then
      self.queue:step(added and 0 or self.queue.SLICE_MS)
    elseif not added then
      self.queue:wait_for(self, has_news, await)
    end
  end
  if self.first <= self.last then
    local outcomes = self.arrived[self.first]
    self.arrived[self.first] = nil
    self.first = self.first + 1
    return outcomes
  end
  -- What ended the map is the outcome of the next item, if there is one.
  local err = self.err
  self.err = nil
  if err and (self.read > given or (self.input and self:next_input() ~= nil)) then
    return { position = given, count = 1, values = {}, errors = { err } }
  end
  return nil
end

local function new(queue, path, input, options)
  if type(input) ~= "function" and type(input) ~= "table" and type(input) ~= "userdata" then
    error("map takes a sequence or a function, not " .. type(input), 3)
  end
  local all, err = queue:complete(options)
  all = all or {}
  local map = { queue = queue, input = input, options = all, window = window_of(all), read = 0 }
  map.arrived, map.first, map.last = {}, 1, 0
  setmetatable(map, Map)
  map.err = err or map:open(path)
  return map
end

---@param queue polypool.Queue
---@param path string
---@param input table | fun(): any
---@param options table?
return function(queue, path, input, options)
  local map = new(queue, path, input, options)
  -- A small window is refilled before it is empty, so that workers go on beside a slow loop.
  local stride = map.window > 0 and math.ceil(map.window / 4) or math.huge
  local values, failures, position
  local item, count, pause_at = 0, 0, 0
  local given, counted_to = 0, 0

  local function stop()
    map:release()
    map.arrived, map.first, map.last = {}, 1, 0
    map.err = nil
    item, count, pause_at, counted_to = 0, 0, 0, 0
    if not queue.agenda:is_empty() then queue:wake() end
  end
  local guard = Loop.guard(stop)

  local function resume()
    given = given + item - counted_to
    map:feed(item - counted_to)
    counted_to = item
    if item == count then
      local outcomes = map:next_outcomes(given)
      if not outcomes then return false end
      values, failures, position, count = outcomes.values, outcomes.errors, outcomes.position, outcomes.count
      item, counted_to = 0, 0
    end
    pause_at = math.min(count, item + stride)
    return true
  end

  local function next_result()
    if item == pause_at and not resume() then return nil end
    item = item + 1
    local index, value, err = position + item, values[item], failures and failures[item]
    values[item] = nil
    if not err then return index, value, nil end
    if not map.options.settle then guard.stop() end
    return index, value, errors.with_callers_stack(err)
  end
  return Loop.of(next_result, guard.stop)
end
