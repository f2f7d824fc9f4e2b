-- As host.js, with a coroutine for each order.
local json = require "dkjson"
local polypool = require "polypool"
local uv = require "luv"

local pools, polls, stoppers = {}, {}, {}

local function describe(err) return { code = err.code, pid = err.fields and err.fields.pid, message = err.message } end

local function must(value, err)
  if err then error(err, 0) end
  return value
end

local function resume(thread) assert(coroutine.resume(thread)) end

local function pause()
  local timer, thread = uv.new_timer(), coroutine.running()
  timer:start(2, 0, function()
    timer:close()
    resume(thread)
  end)
  coroutine.yield()
end

local calls = {}

function calls.open(_, order)
  local pool = must(polypool.new(order.options))
  pools[order.pool], polls[order.pool] = pool, uv.new_poll(pool:descriptor())
  polls[order.pool]:start("r", function() pool:step() end)
end

function calls.close(pool, order)
  polls[order.pool]:close()
  must(pool:close(0))
end

function calls.reload(pool) must(pool:reload { await = true }) end

function calls.stats(pool, _, add)
  local stats = must(pool:stats())
  add { stats.queued, stats.running, stats.shared_values }
end

function calls.broadcast(pool, order, add) add(must(pool:broadcast(order.script, order.items[1], order.options))) end

function calls.each(pool, order, add)
  local tasks = {}
  for index, item in ipairs(order.items) do
    tasks[index] = pool:submit(order.script, item, order.options)
  end
  stoppers[order.id] = function()
    for _, task in ipairs(tasks) do
      task:cancel()
    end
  end
  if order.blocks then tasks[1]:wait(2) end
  for _, task in ipairs(tasks) do
    local value, err = task:await()
    add(err and describe(err) or value)
  end
end

function calls.map(pool, order, add)
  local results, loop = pool:map(order.script, order.items, order.options)
  stoppers[order.id] = loop.close
  for index, value, err in results, nil, nil, loop do
    if add(err and describe(err) or value, index - 1) == order.take then break end
  end
end

function calls.stream(pool, order, add)
  local results, loop = pool:stream(order.script, order.items[1], order.options)
  stoppers[order.id] = loop.close
  for _, value, err in results, nil, nil, loop do
    if add(must(value, err)) == order.take then break end
    while order.gate and not uv.fs_stat(order.gate) do
      pause()
    end
  end
end

local function call(pool, order, add)
  local share = order.share
  local value = share and { text = share.text, bytes = polypool.bytes(("\0"):rep(share.size)) }
  local shared <close> = share and must(pool:share(value, { writable = share.writable }))
  for _, item in ipairs(shared and order.items or {}) do
    item.shared = shared
  end
  calls[order.call](pool, order, add)
end

local function carry_out(order)
  local report = { id = order.id, values = {}, positions = {}, progress = {}, lines = {} }
  local function add(value, position)
    table.insert(report.positions, position or #report.values)
    table.insert(report.values, value)
    return #report.values
  end
  if order.script then order.options.await = true end
  if order.listens then
    order.options.on_progress = function(message) table.insert(report.progress, message) end
    order.options.on_output = function(line) table.insert(report.lines, line.text) end
  end
  local ok, err = pcall(call, pools[order.pool], order, add)
  if not ok then report.failure = describe(type(err) == "table" and err or { code = "raised", message = err }) end
  stoppers[order.id] = nil
  io.stdout:write(json.encode(report), "\n"):flush()
end

local function obey(order)
  if order.call ~= "cancel" then return resume(coroutine.create(function() carry_out(order) end)) end
  if stoppers[order.id] then stoppers[order.id]() end
end

local stdin, unread = uv.new_pipe(), ""
stdin:open(0)
stdin:read_start(function(_, data)
  if not data then return uv.stop() end
  unread = unread .. data
  while unread:find("\n", 1, true) do
    local line
    line, unread = unread:match "^(.-)\n(.*)$"
    obey(json.decode(line))
  end
end)
uv.run()
os.exit(0)
