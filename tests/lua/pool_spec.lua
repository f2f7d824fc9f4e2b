local polypool = require "polypool"
local support = require "tests.lua.support"
local uv = require "luv"

local JS, PYTHON, LUA = support.JS, support.PYTHON, support.LUA
local new_gate, new_pool = support.new_gate, support.new_pool

describe("polypool", function()
  before_each(support.begin_test)
  after_each(support.end_test)

  it("gives a value, or nil and an error", function()
    local pool = new_pool { core_workers = 2 }
    for _, script in ipairs { JS, PYTHON, LUA } do
      assert.same({ false }, { (pool:run(script, false)) })
      local value, err = pool:submit(script, "boom", { name = "fail" }):wait()
      assert.same({ nil, "TP_SCRIPT_ERROR", "boom", 7 }, { value, err.code, err.message, err.fields.detail })
      assert.matches("^TP_SCRIPT_ERROR: %a+Error: boom$", tostring(err))
      assert.matches("tasks%.", err.stack)
    end
    assert.equal(3, select(2, pool:run(LUA, 3, { name = "exit" })).exit_code)
    assert.equal(1, polypool.run(LUA, 1))
  end)

  it("always gives a task, whatever is wrong", function()
    local pool = assert(polypool.new())
    local loop = {}
    loop.self = loop
    local function refusal(...) return tostring(select(2, pool:submit(...):wait())) end
    assert.matches('^TP_INVALID: .*"timeout_ms"', refusal(LUA, 1, { timeout = 1 }))
    assert.matches("^TP_INVALID", refusal(nil))
    assert.matches("^TP_LOAD_FAILED: .*/absent.lua", refusal "absent.lua")
    assert.matches("^TP_BAD_VALUE: arg.items%[2%].callback", refusal(LUA, { items = { 1, { callback = print } } }))
    assert.matches("^TP_BAD_VALUE: arg.self: a cycle", refusal(LUA, loop))
    assert.matches("^TP_BAD_VALUE: .*polypool.bytes", refusal(JS, "\255"))
    assert.equal("\255", pool:run(LUA, "\255"))
    pool:close()
    assert.matches("^TP_CLOSED", refusal(LUA))
    assert.equal("TP_INVALID", select(2, polypool.new { core_workers = 0 }).code)
  end)

  it("refuses options that are no table, and a closed pool, in every call", function()
    local pool = new_pool()
    local function said(...) return tostring((select(select("#", ...), ...))) end
    local wrong = "TP_INVALID: options must be a table"
    for _, options in ipairs { 5, "fast" } do
      assert.equal(wrong, said(pool:run(LUA, 1, options)))
      assert.equal(wrong, said(pool:broadcast(LUA, 1, options)))
      assert.equal(wrong, said(pool:reload(options)))
      assert.equal(wrong, said(pool:stream(LUA, 1, options)()))
      assert.equal(wrong, said(pool:map(LUA, { 1 }, options)()))
    end
    pool:descriptor()
    pool:close()
    for _, method in ipairs { "ready", "descriptor", "stats", "reload" } do
      assert.equal("TP_CLOSED: the pool is closed", said(pool[method](pool)))
    end
  end)

  it("waits for a while, for any of several, and cancels", function()
    local pool = new_pool { core_workers = 2 }
    local tasks = { slow = pool:submit(LUA, new_gate().path, { name = "hold" }), quick = pool:submit(LUA, 1) }
    assert.equal("quick", (pool:wait_any(tasks)))
    tasks.quick = nil
    assert.is_nil((pool:wait_any(tasks, 1)))
    assert.equal("TP_PENDING", select(2, tasks.slow:wait(0)).code)
    assert.is_true(tasks.slow:cancel())
    assert.equal("TP_CANCELLED", select(2, tasks.slow:wait()).code)
    assert.is_false(tasks.slow:cancel())
    assert.same({ TP_CANCELLED = 1 }, pool:stats().failed)
  end)

  it("serves an event loop through its descriptor", function()
    local pool = new_pool()
    local poll, seen = uv.new_poll(pool:descriptor()), {}
    poll:start("r", function() pool:step() end)
    pool:submit(PYTHON, 2, {
      name = "report",
      on_progress = function(step) seen[#seen + 1] = step end,
      on_done = function(value)
        seen[#seen + 1] = value
        poll:close()
      end,
    })
    uv.run()
    assert.same({ 1, 2, "done" }, seen)
  end)

  it("maps in order until a failure, or settles", function()
    local pool = new_pool()
    local function outcomes(options)
      local all = {}
      for index, value, err in pool:map(LUA, { 1, 2, 3, 4, 5 }, options) do
        all[index] = err and err.message or value
      end
      return all
    end
    assert.same({ 2, 4, "not three" }, outcomes { name = "picky" })
    assert.same({ 2, 4, "not three", 8, 10 }, outcomes { name = "picky", settle = true, window = 2 })
    assert.same({ 2, 4, "not three", 8, 10 }, outcomes { name = "picky", settle = true, window = 2, ordered = false })
  end)

  it("maps lazily, and cancels the rest when the loop is left", function()
    local pool = new_pool { core_workers = 2 }
    local read = 0
    local function endless()
      read = read + 1
      return read
    end
    for index, value in pool:map(LUA, endless, { window = 8 }) do
      assert.is_true(index == value and read < index + 8)
      if index == 600 then break end
    end
    local stuck = new_gate()
    for index in pool:map(LUA, { stuck.path, LUA }, { name = "hold", ordered = false }) do
      assert.equal(2, index)
      if index then break end
    end
    assert.is_true(pool:close())
  end)

  it("streams items and then the error", function()
    local pool = new_pool { core_workers = 1, grace_ms = polypool.null }
    for _, script in ipairs { JS, PYTHON, LUA } do
      local sum, last = 0, nil
      for _, item, err in pool:stream(script, 40, { name = "numbers" }) do
        sum, last = sum + (item or 0), err
      end
      assert.same({ 820, "out of numbers" }, { sum, last.message })
      for index in pool:stream(script, 1000000000, { name = "numbers" }) do
        if index == 20 then break end
      end
      assert.is_true(pool:run(script, nil, { name = "count" }) <= 20 + 16 + 2)
    end
  end)

  it("sends shared parts as copies, until the limit", function()
    local pool = new_pool { core_workers = 1 }
    local row, doubling = { ("y"):rep(99) }, {}
    local value = { ("x"):rep(2 ^ 20), row, { row = row }, row }
    assert.same(value, pool:run(LUA, value))
    for _ = 1, 60 do
      doubling = { doubling, { half = doubling } }
    end
    assert.matches("max_value_size", select(2, pool:run(LUA, doubling)).message)
  end)

  it("runs Lua in the caller when the pool is full", function()
    local options = { core_workers = 1, max_work = 1, discard_policy = "caller_run", preload = { LUA } }
    local pool = new_pool(options)
    assert.is_true(pool:ready())
    local gate = new_gate()
    pool:submit(LUA, gate.path, { name = "hold" })
    assert.equal(uv.os_getpid(), pool:run(LUA, nil, { name = "pid" }))
    gate.open()
  end)

  it("gives a task in the caller its setup data, a shared value, progress and a whole error", function()
    local options = { core_workers = 1, max_work = 1, discard_policy = "caller_run", worker_data = { a = 1 } }
    local pool = new_pool(options)
    local gate, seen = new_gate(), {}
    pool:submit(LUA, gate.path, { name = "hold" })
    assert.same({ a = 1 }, pool:run(LUA, nil, { name = "setup_data" }))
    assert.equal("abc", pool:run(LUA, { pool:share(polypool.bytes "abc") })[1].data)
    local task = pool:submit(LUA, 2, { name = "report", on_progress = function(step) seen[#seen + 1] = step end })
    assert.same({ true, { 1, 2 } }, { task.done, seen })
    assert.equal(7, select(2, pool:run(LUA, "boom", { name = "fail" })).fields.detail)
    assert.equal("TP_LOAD_FAILED", select(2, pool:run(LUA, 1, { name = "absent" })).code)
    for _, pid in pool:map(LUA, { 1, 2, 3 }, { name = "pid" }) do
      seen[#seen + 1] = pid
    end
    assert.same({ 1, 2, uv.os_getpid(), uv.os_getpid(), uv.os_getpid() }, seen)
    assert.is_nil(polypool.current_task())
    pool:descriptor()
    assert.equal(uv.os_getpid(), pool:run(LUA, nil, { name = "pid" }))
    gate.open()
  end)

  it("gives each task its own key, priority and timeout, and names one that is wrong", function()
    local pool = new_pool { core_workers = 1 }
    local held = pool:submit(LUA, new_gate().path, { name = "hold", timeout_ms = 100, grace_ms = 0 })
    local last = pool:submit(LUA, nil, { name = "count", key = 1, priority = -2, timeout_ms = math.huge })
    local first = pool:submit(LUA, nil, { name = "count", key = "a", priority = -1, timeout_ms = polypool.null })
    assert.same({ "TP_TIMEOUT", 1, 2 }, { select(2, held:wait()).code, first:wait(), last:wait() })
    local wrong = { key = true, priority = 1099511627776, retries = -1, timeout_ms = "1", grace_ms = -1 }
    for name, value in pairs(wrong) do
      assert.matches("^TP_INVALID: .*" .. name:match "%a+", tostring(select(2, pool:run(LUA, 1, { [name] = value }))))
    end
  end)

  it("fails only the items of a map that cannot cross", function()
    local pool = new_pool { core_workers = 2 }
    local script = support.write("big.py", "def main(n): return 2**63 if n == 700 else n")
    local items, failed, done = {}, {}, 0
    for n = 1, 1000 do
      items[n] = n == 500 and print or n
    end
    local options = { settle = true, on_done = function() done = done + 1 end }
    for index, value, err in pool:map(script, items, options) do
      if err then failed[index] = err.message:match "^%a+" else assert.equal(index, value) end
    end
    assert.same({ { [500] = "arg", [700] = "result" }, 1000 }, { failed, done })
  end)

  it("ends a settling map once its pool is closed", function()
    local pool = polypool.new { core_workers = 2 }
    local last, codes = 0, {}
    for index, _, err in pool:map(LUA, function() return 1 end, { settle = true }) do
      assert.equal(last + 1, index)
      last = index
      if index == 100 then pool:close() end
      codes[#codes + 1] = err and err.code
    end
    assert.same({ "TP_CLOSED" }, codes)
    local next_result = pool:map(LUA, { 1, 2 }, { settle = true })
    assert.equal("TP_CLOSED", select(3, next_result()).code)
    assert.is_nil(next_result())
  end)

  it("lets a map's input yield, and use the pool", function()
    local pool = new_pool { core_workers = 2 }
    local read, sum = 0, 0
    local function input()
      coroutine.yield()
      read = read + 1
      if read <= 50 then return pool:run(LUA, read) end
    end
    local loop = coroutine.create(function()
      local next_result = pool:map(LUA, input)
      repeat
        local index, value = next_result()
        sum = sum + (value or 0)
      until not index
    end)
    repeat
      assert(coroutine.resume(loop))
    until coroutine.status(loop) == "dead"
    assert.equal(1275, sum)
  end)

  it("keeps long strings whole wherever they stand, and checks that text is UTF-8", function()
    local pool = new_pool { core_workers = 1 }
    local long = ("é€😀x"):rep(100000)
    local value = { long, 1, { [long] = polypool.bytes(long), text = long .. "!" } }
    assert.same(value, pool:run(LUA, value))
    assert.same(value, pool:run(PYTHON, value))
    local surrogate, too_high, too_long = "\237\160\128", "\244\144\128\128", "\248\136\128\128\128"
    for _, text in ipairs { "\128", "\192\128", "\226\130", "\226(\161", surrogate, too_high, too_long } do
      assert.equal("TP_BAD_VALUE", select(2, pool:run(PYTHON, long .. text)).code)
    end
  end)

  it("shares a value until it is closed, and says what is wrong", function()
    local pool = new_pool { core_workers = 1 }
    local other = new_pool { core_workers = 1 }
    local shared = assert(pool:share { n = 1, bytes = polypool.bytes "hello", empty = polypool.bytes "" })
    local bytes = shared.value.bytes
    local expected = { n = 1, bytes = polypool.bytes "hello", empty = polypool.bytes "" }
    assert.same({ expected, expected }, pool:run(LUA, { shared, shared }))
    assert.same({ 5, "ell", "lo", "" }, { bytes:len(), bytes:sub(2, -2), bytes:sub(-2, 99), bytes:sub(9) })
    assert.error_matches(function() bytes:write(1, "j") end, "not writable")
    assert.matches("another pool", select(2, other:run(LUA, shared)).message)
    assert.matches("^value%[1%]: a shared value", select(2, pool:share { shared }).message)
    assert.matches("writeable", select(2, pool:share(1, { writeable = true })).message)
    assert.is_nil((pool:run(LUA, pool:share(nil))))
    shared:close()
    assert.matches("^arg.table: the shared value is closed", select(2, pool:run(LUA, { table = shared })).message)
    assert.equal("TP_INVALID", select(2, pool:run(LUA, shared)).code)
    assert.is_false((pcall(function() return shared.value end)))
    collectgarbage()
    assert.equal("hello", bytes.data)

    local writable = pool:share(polypool.bytes "abc", { writable = true })
    assert.error_matches(function() writable.value:write(3, "xy") end, "range")
    assert.error_matches(function() writable.value:write(0, "x") end, "range")
    writable.value:write(2, "xy")
    assert.equal("axy", pool:run(LUA, writable).data)
  end)
end)
