local polypool = require "polypool"
local uv = require "luv"

local scripts = uv.fs_realpath "tests/scripts"
local JS, PYTHON, LUA = scripts .. "/tasks.js", scripts .. "/tasks.py", scripts .. "/tasks.lua"

describe("polypool", function()
  local directory, gates, watchdog

  -- A FIFO that a task opens and reads. See tests/scripts/tasks.js.
  local function new_gate()
    local gate = { path = ("%s/gate-%d"):format(directory, #gates) }
    gates[#gates + 1] = gate
    local maker = uv.spawn("mkfifo", { args = { gate.path } }, function() end)
    uv.run()
    maker:close()
    function gate.reached() gate.file = gate.file or assert(io.open(gate.path, "w")) end
    function gate.open()
      gate.reached()
      gate.file:close()
    end
    return gate
  end

  before_each(function()
    directory, gates = assert(uv.fs_mkdtemp(uv.os_tmpdir() .. "/polypool-test-XXXXXX")), {}
    -- busted has no deadlines. This ends the run unless its pipe gets a line within a minute.
    watchdog = io.popen(("exec bash -c 'read -t 60; (($? < 128)) || kill %d'"):format(uv.os_getpid()), "w")
  end)

  after_each(function()
    watchdog:write("\n"):close()
    for _, gate in ipairs(gates) do
      os.remove(gate.path)
    end
    os.remove(directory)
    uv.run "nowait"
  end)

  it("gives a value, or nil and an error", function()
    local pool <close> = assert(polypool.new { core_workers = 2 })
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
    assert.matches("^TP_BAD_VALUE: .*polypool.bytes", refusal(JS, "\xff"))
    assert.equal("\xff", pool:run(LUA, "\xff"))
    pool:close()
    assert.matches("^TP_CLOSED", refusal(LUA))
    assert.equal("TP_INVALID", select(2, polypool.new { core_workers = 0 }).code)
  end)

  it("drains when it goes out of scope, and cancels after an error", function()
    local task
    do
      local pool <close> = polypool.new()
      task = pool:submit(JS, 1)
    end
    assert.equal(1, task:wait())
    pcall(function()
      local pool <close> = polypool.new()
      task = pool:submit(LUA, new_gate().path, { name = "hold" })
      error "trouble"
    end)
    assert.equal("TP_CANCELLED", select(2, task:wait()).code)
  end)

  it("waits for a while, for any of several, and cancels", function()
    local pool <close> = polypool.new { core_workers = 2 }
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
    local pool <close> = polypool.new()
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
    local pool <close> = polypool.new()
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
    local pool <close> = polypool.new { core_workers = 2 }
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
    local pool <close> = polypool.new { core_workers = 1, grace_ms = polypool.null }
    for _, script in ipairs { JS, PYTHON, LUA } do
      local sum, last = 0, nil
      for _, item, err in pool:stream(script, 40, { name = "numbers" }) do
        sum, last = sum + (item or 0), err
      end
      assert.same({ 820, "out of numbers" }, { sum, last.message })
      for index in pool:stream(script, 1 << 30, { name = "numbers" }) do
        if index == 20 then break end
      end
      assert.is_true(pool:run(script, nil, { name = "count" }) <= 20 + 16 + 2)
    end
  end)

  it("sends shared parts as copies, until the limit", function()
    local pool <close> = polypool.new { core_workers = 1 }
    local row, doubling = { ("y"):rep(99) }, {}
    local value = { ("x"):rep(1 << 20), row, { row = row }, row }
    assert.same(value, pool:run(LUA, value))
    for _ = 1, 60 do
      doubling = { doubling, { half = doubling } }
    end
    assert.matches("max_value_size", select(2, pool:run(LUA, doubling)).message)
  end)

  it("runs Lua in the caller when the pool is full", function()
    local options = { core_workers = 1, max_work = 1, discard_policy = "caller_run", preload = { LUA } }
    local pool <close> = polypool.new(options)
    assert.is_true(pool:ready())
    local gate = new_gate()
    pool:submit(LUA, gate.path, { name = "hold" })
    assert.equal(uv.os_getpid(), pool:run(LUA, nil, { name = "pid" }))
    gate.open()
  end)
end)
