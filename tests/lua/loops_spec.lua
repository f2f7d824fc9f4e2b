-- Event loops, coroutines, and `for` loops that are left.
local support = require "tests.lua.support"

local JS, PYTHON, LUA = support.JS, support.PYTHON, support.LUA
local new_gate, loop_until = support.new_gate, support.loop_until

local function start(body)
  local thread = coroutine.create(body)
  assert(coroutine.resume(thread))
  return function() return coroutine.status(thread) == "dead" end
end

-- Not a `for` loop, which cannot yield in Lua 5.1.
local function read_all(next_item)
  local all = {}
  while true do
    local index, value, err = next_item()
    if not index then return all end
    all[index] = err and err.code or value
  end
end

for kind, new_pool in pairs(support.KINDS) do
  describe("on a " .. kind .. " pool", function()
    before_each(support.begin_test)
    after_each(support.end_test)

    it("a coroutine awaits while others go on", function()
      local pool, gate, seen = new_pool { core_workers = 2 }, new_gate(), {}
      local slow = pool:submit(LUA, gate.path, { name = "hold" })
      local first = start(function() seen[3] = type(slow:await()) end)
      local second = start(function() seen[4] = type(slow:await()) end)
      local quick = start(function()
        seen[1] = pool:run(PYTHON, "quick", { await = true })
        seen[2] = select(2, pool:run("absent.lua", nil, { await = true })).code
      end)
      loop_until(pool, quick)
      assert.is_false(first() or second())
      gate.open()
      loop_until(pool, function() return first() and second() end)
      assert.same({ "quick", "TP_LOAD_FAILED", "number", "number" }, seen)
    end)

    it("streams and maps are awaited", function()
      local pool, input, seen = new_pool { core_workers = 2 }, {}, {}
      for n = 1, 5000 do
        input[n] = n
      end
      local stream = start(function()
        seen.items = read_all(pool:stream(JS, 40, { name = "numbers", await = true }))
      end)
      local map = start(function() seen.values = read_all(pool:map(LUA, input, { await = true })) end)
      local narrow = start(function() seen.narrow = read_all(pool:map(LUA, input, { await = true, window = 3 })) end)
      assert.same({}, seen)
      loop_until(pool, function() return stream() and map() and narrow() end)
      assert.same({ 41, 40, "TP_SCRIPT_ERROR" }, { #seen.items, seen.items[40], seen.items[41] })
      assert.same({ input, input }, { seen.values, seen.narrow })
    end)

    it("a thousand coroutines share a pool that is full", function()
      local pool, sum = new_pool { core_workers = 2, max_work = 500 }, 0
      for n = 1, 1000 do
        start(function()
          local value = pool:run(LUA, n, { await = true })
          sum = sum + value
        end)
      end
      loop_until(pool, function() return sum == 500500 end)
      assert.equal(1000, pool:stats().completed)
    end)

    it("a cancel, a crash and closing each resume a coroutine", function()
      local pool, codes = new_pool { core_workers = 2, grace_ms = 0 }, {}
      local function note(name, task)
        return start(function() codes[name] = select(2, task:await()).code end)
      end
      local held = pool:submit(LUA, new_gate().path, { name = "hold" })
      local cancelled = note("cancelled", held)
      loop_until(pool, note("crashed", pool:submit(LUA, 3, { name = "exit" })))
      held:cancel()
      loop_until(pool, cancelled)
      local options, gate = { name = "hold", await = true }, new_gate()
      local next_result, loop = pool:map(LUA, { gate.path }, options)
      local left = start(function() codes.left = #read_all(next_result) end)
      loop:close()
      loop_until(pool, left)
      note("closed", pool:submit(LUA, gate.path, options))
      start(function() codes.map = read_all(pool:map(LUA, { gate.path }, options))[1] and "ended" end)
      start(function() codes.stream = read_all(pool:stream(LUA, gate.path, options))[1] end)
      pool:close(0)
      local CANCELLED = "TP_CANCELLED"
      assert.same({ CANCELLED, "TP_WORKER_DIED", 0 }, { codes.cancelled, codes.crashed, codes.left })
      assert.same({ CANCELLED, "ended", CANCELLED }, { codes.closed, codes.map, codes.stream })
    end)

    it("a coroutine waits with its own scheduler's function", function()
      local pool, options, seen = new_pool(), { name = "numbers", await = coroutine.yield }, nil
      local frame = coroutine.wrap(function() seen = read_all(pool:stream(LUA, 2, options)) end)
      frame()
      assert.is_nil(seen)
      repeat
        frame()
      until seen
      assert.same({ 1, 2, "TP_SCRIPT_ERROR" }, seen)
    end)

    it("on_done never runs inside submit", function()
      local pool, seen = new_pool { core_workers = 1, max_work = 1, discard_policy = "caller_run" }, {}
      local options = { on_done = function(value, err) seen[#seen + 1] = err and err.code or value end }
      local gate = new_gate()
      pool:submit(LUA, gate.path, { name = "hold" })
      gate.reached()
      pool:submit(LUA, "here", options)
      local missing = pool:submit("absent.lua", nil, options)
      assert.same({}, seen)
      missing:wait()
      assert.same({ "TP_LOAD_FAILED" }, seen)
      loop_until(pool, function() return #seen == 2 end)
      pool:submit(LUA, print, options)
      assert.equal(2, #seen)
      loop_until(pool, function() return #seen == 3 end)
      gate.open()
      pool:close()
      pool:submit(LUA, 1, options)
      assert.equal(3, #seen)
      pool:step()
      assert.same({ "TP_LOAD_FAILED", "here", "TP_BAD_VALUE", "TP_CLOSED" }, seen)
    end)

    it("an error in a callback or a coroutine comes out of step, and loses nothing", function()
      local pool, is_done = new_pool(), false
      pool:submit("absent.lua", nil, { on_done = function() error "from a callback" end })
      pool:submit("absent.lua", nil, { on_done = function() is_done = true end })
      assert.error_matches(function() loop_until(pool, function() return is_done end) end, "from a callback")
      loop_until(pool, function() return is_done end)
      local is_dead = start(function()
        pool:run(LUA, 1, { await = true })
        error "from a coroutine"
      end)
      assert.error_matches(function() loop_until(pool, is_dead) end, "from a coroutine.*loops_spec")
    end)

    it("only await yields, and only in a coroutine", function()
      local pool = new_pool()
      assert.equal(1, coroutine.wrap(function() return pool:run(LUA, 1) end)())
      assert.error_matches(function() pool:submit(LUA, 1):await() end, "only inside a coroutine")
      assert.matches('"await" must be', select(2, pool:submit(LUA, 1, { await = 1 }):wait()).message)
    end)

    it("a loop is closed by hand, and streams that were left block no others", function()
      local pool = new_pool { core_workers = 1 }
      local next_item, loop = pool:stream(LUA, 1000000000, { name = "numbers" })
      assert.equal(1, (next_item()))
      loop:close()
      assert.is_nil(next_item())
      assert.same({ TP_CANCELLED = 1 }, pool:stats().failed)
      for _ = 1, 24 do
        for index in pool:stream(LUA, 1000000000, { name = "numbers" }) do
          if index then break end
        end
      end
      assert.is_true(pool:close())
    end)
  end)
end

describe("the current task", function()
  before_each(support.begin_test)
  after_each(support.end_test)

  it("says so if a method is called without a colon", function()
    local script = support.write("dot.lua", "return function(name) require('polypool').current_task()[name] {} end")
    for _, name in ipairs { "emit", "progress" } do
      local _, err = support.new_pool():run(script, name)
      assert.matches("dot.lua:1: call it with a colon, as in task:" .. name, err.message, 1, true)
    end
  end)
end)
