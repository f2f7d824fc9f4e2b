-- Output, context, events, statistics, traces, and tasks that run in the caller.
local polypool = require "polypool"
local support = require "tests.lua.support"
local uv = require "luv"

local PYTHON, LUA = support.PYTHON, support.LUA
local new_gate, write, loop_until = support.new_gate, support.write, support.loop_until

local SOURCE = [[
local current_task = require("polypool").current_task
return {
  speak = function(text)
    print(text)
    print()
    os.execute "echo subprocess"
    io.write "no end"
  end,
  say = function(text)
    io.stderr:write(text, "\n")
    return text
  end,
  crash = function()
    print "last words"
    os.execute "kill -KILL $PPID"
  end,
  context = function() return current_task().context end,
  id = function() return current_task().id end,
  items = function() current_task():emit(current_task().context) end,
}]]

local function into(list)
  return function(value) list[#list + 1] = value end
end

local function each(list, field)
  local values = {}
  for index, record in ipairs(list) do
    values[index] = record[field]
  end
  return values
end

local function refusal(_, err) return tostring(err) end

for kind, new_pool in pairs(support.KINDS) do
  describe("on a " .. kind .. " pool", function()
    local script
    before_each(function()
      support.begin_test()
      script = write("observed.lua", SOURCE)
    end)
    after_each(support.end_test)

    it("on_output gets each line before the result, even of a crash", function()
      local pool, lines = new_pool { core_workers = 1 }, {}
      pool:run(script, "héllo", { name = "speak", on_output = into(lines), context = { request = 7 } })
      assert.same({ "héllo", "", "subprocess", "no end" }, each(lines, "text"))
      assert.same({ text = "héllo", stream = "stdout", context = { request = 7 } }, lines[1])
      assert.matches("^TP_WORKER_DIED", refusal(pool:run(script, nil, { name = "crash", on_output = into(lines) })))
      assert.same({ text = "last words", stream = "stdout", context = {} }, lines[5])
      pool:run(write("speak.py", "def main(_): print('from Python')"), nil, { on_output = into(lines) })
      assert.equal("from Python", lines[6].text)
      assert.matches('"on_output" must be a function', refusal(pool:run(LUA, 1, { on_output = true })))
    end)

    it("a pool's on_output hears tasks and maps, unless they have their own", function()
      local lines, own = {}, {}
      local pool = new_pool { core_workers = 1, on_output = into(lines) }
      for _, value in pool:map(script, { "a", "b", "c" }, { name = "say" }) do
        assert.is_string(value)
      end
      assert.same({ { "a", "b", "c" }, { 1, 2, 3 } }, { each(lines, "text"), each(lines, "index") })
      pool:run(script, "own", { name = "say", on_output = into(own) })
      assert.same({ 3, "own", "stderr" }, { #lines, own[1].text, own[1].stream })
      local plain = write("plain.lua", "return print")
      pool:run(plain, "once")
      pool:run(plain, "twice")
      assert.same({ "once", "twice" }, { lines[4].text, lines[5].text })
    end)

    it("a task's context is merged over its pool's, which is made at each submit", function()
      local calls = 0
      local pool = new_pool {
        context = function()
          calls = calls + 1
          return { call = calls, user = "pool" }
        end,
      }
      assert.same({ call = 1, user = "pool" }, pool:run(script, nil, { name = "context" }))
      local own = { name = "context", context = { user = "task" }, key = "a" }
      assert.same({ call = 2, user = "task" }, pool:run(script, nil, own))
      local seen = {}
      for _, context in pool:map(script, { 1, 2 }, own) do
        seen[#seen + 1] = context.call
      end
      for _, context in pool:stream(script, nil, { name = "items" }) do
        seen[#seen + 1] = context.call
      end
      assert.same({ 3, 3, 4 }, seen)
      assert.same({ user = "task" }, own.context)
    end)

    it("a context that is wrong is named, and reaches no other task", function()
      local pool = new_pool { core_workers = 1 }
      local function with(context) return refusal(pool:run(LUA, 1, { context = context, timeout_ms = 1 })) end
      assert.matches('^TP_INVALID: "context" must be a table', with "text")
      assert.matches("^TP_INVALID: context.callback", with { callback = print })
      assert.matches("^TP_INVALID: .*context", with { 1, 2 })
      assert.matches("^TP_INVALID: .*context", with { long = ("x"):rep(40000) })
      assert.matches("^TP_BAD_VALUE", refusal(pool:run(LUA, print, { context = { stale = true } })))
      assert.same({}, pool:run(script, nil, { name = "context" }))
      assert.matches('"context" must be a function', refusal(polypool.new { context = {} }))
    end)

    it("listeners hear of tasks and workers until they stop", function()
      local pool, tasks, starts, exits = new_pool { core_workers = 1 }, {}, {}, {}
      local stop = pool:on("task", into(tasks))
      pool:on("worker_start", into(starts))
      pool:on("worker_exit", into(exits))
      local id = pool:run(script, nil, { name = "id" })
      local task, start = tasks[1], starts[1]
      assert.same({ script, "id", "TP_OK", id, 1 }, { task.script, task.name, task.status, task.id, task.tries })
      assert.same({ start.worker, start.pid, "lua" }, { task.worker, task.pid, start.language })
      assert.is_true(task.wait_ms > 0 and task.run_ms >= 0)
      for _, value in pool:map(LUA, { 1, 2, 3 }) do
        assert.is_number(value)
      end
      pool:run(LUA, 3, { name = "exit" })
      assert.same({ "TP_OK", "TP_OK", "TP_OK", "TP_OK", "TP_WORKER_DIED" }, each(tasks, "status"))
      loop_until(pool, function() return exits[1] end)
      assert.same({ "crash", 3, start.pid }, { exits[1].reason, exits[1].exit_code, exits[1].pid })
      stop()
      stop()
      pool:run(LUA, 1)
      assert.same({ 5, 2 }, { #tasks, #starts })
      assert.error_matches(function() pool:on("workerExit", print) end, "there are task, worker_start")
      pool:close()
      assert.matches("^TP_CLOSED", refusal(pool:on("task", print)))
    end)

    it("a listener that throws costs no event and no result", function()
      local pool, tasks = new_pool(), {}
      pool:on("task", function() error "from a listener" end)
      pool:on("task", into(tasks))
      local task = pool:submit(LUA, 1)
      assert.error_matches(function() task:wait() end, "from a listener")
      assert.same({ 1, 1 }, { task:wait(), #tasks })
    end)

    it("statistics tell scripts and intervals apart", function()
      local pool = new_pool()
      pool:run(LUA, 1)
      assert.equal(1, pool:stats({ interval = true }).completed)
      pool:run(script, nil, { name = "id" })
      pool:run(script, nil, { name = "id" })
      local interval = pool:stats { interval = true }
      assert.same({ 2, 3 }, { interval.completed, pool:stats().completed })
      assert.same({ { script }, { 2 } }, { each(interval.scripts, "script"), each(interval.scripts, "completed") })
      assert.matches("^TP_INVALID", refusal(pool:stats { intervall = true }))
    end)

    it("a timeout names its task, and has the stack of the code that waited", function()
      local pool = new_pool { grace_ms = 0 }
      local _, err = pool:run(LUA, new_gate().path, { name = "hold", timeout_ms = 20 })
      assert.same({ "TP_TIMEOUT", LUA, "hold" }, { err.code, err.fields.script, err.fields["function"] })
      assert.matches("^stack traceback:\n[^\n]*observing_spec", err.stack)
      for _, _, crash in pool:map(LUA, { 3 }, { name = "exit" }) do
        err = crash
      end
      assert.matches("^stack traceback:\n[^\n]*observing_spec", err.stack)
    end)
  end)
end

describe("a pool", function()
  before_each(support.begin_test)
  after_each(support.end_test)

  it("writes a trace", function()
    local path = write("trace.json", "")
    local pool = support.new_pool { trace = path }
    pool:run(LUA, nil, { name = "count" })
    pool:close()
    local reader = write("read.py", "import json\ndef main(path): return str(json.load(open(path)))")
    assert.matches("count", support.new_pool():run(reader, path))
  end)

  it("runs Lua inline with copies, state, setup and teardown, and other languages in workers", function()
    local farewell, pid = write("farewell", ""), uv.os_getpid()
    local pool = support.new_pool { isolation = "inline", worker_data = { farewell = farewell } }
    local value, script = { 1 }, write("observed.lua", SOURCE)
    assert.equal(pid, pool:run(LUA, nil, { name = "pid" }))
    assert.same(value, pool:run(LUA, value))
    assert.are_not.equal(value, pool:run(LUA, value))
    local counts = {}
    for index, count in pool:map(LUA, { 1, 2, 3 }, { name = "count" }) do
      counts[index] = count
    end
    assert.same({ 1, 2, 3 }, counts)
    assert.same({ 4 }, pool:broadcast(LUA, nil, { name = "count" }))
    assert.same({ a = 1 }, pool:run(script, nil, { name = "context", context = { a = 1 } }))
    assert.are_not.equal(pid, assert(pool:run(PYTHON, nil, { name = "pid" })))
    local awaited
    pool:descriptor()
    coroutine.wrap(function() awaited = pool:run(LUA, nil, { name = "count", await = true }) end)()
    loop_until(pool, function() return awaited end)
    assert.equal(5, awaited)
    pool:close()
    assert.matches("lua\n", io.open(farewell):read "*a")
  end)

  it("reloads what runs inline", function()
    write("inline_version.lua", "return 1")
    local script = write("app.lua", "local version = require 'inline_version' return function() return version end")
    local pool = support.new_pool { isolation = "inline" }
    assert.equal(1, pool:run(script))
    write("inline_version.lua", "return 2")
    assert.equal(1, pool:run(script))
    assert(pool:reload())
    assert.equal(2, pool:run(script))
  end)
end)
