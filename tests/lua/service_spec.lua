-- Broadcasts, reloads, deploys, and starting and stopping.
local polypool = require "polypool"
local support = require "tests.lua.support"
local uv = require "luv"

local PYTHON, LUA = support.PYTHON, support.LUA
local new_gate, write, loop_until = support.new_gate, support.write, support.loop_until

local SETTING = [[
local setting = "default"
return {
  set = function(value) setting = value end,
  get = function() return setting end,
  exit = function() os.exit(1) end,
}]]

local function sorted(list)
  table.sort(list)
  return list
end

local function code_of(_, err) return err and err.code end

for kind, new_pool in pairs(support.KINDS) do
  describe("on a " .. kind .. " pool", function()
    before_each(support.begin_test)
    after_each(support.end_test)

    it("a broadcast gives one result for each worker of its language", function()
      local pool = new_pool { core_workers = 2, preload = { LUA } }
      assert(pool:ready())
      assert.same(sorted(pool:stats().pids), sorted(pool:broadcast(LUA, nil, { name = "pid" })))
      assert.same({ polypool.null, polypool.null }, pool:broadcast(LUA))
      assert.same({ { 1 }, { 1 } }, pool:broadcast(LUA, pool:share { 1 }))
      assert.same({}, pool:broadcast(PYTHON, 1))
      assert.equal("no", select(2, pool:broadcast(LUA, "no", { name = "fail" })).message)
      assert.equal("TP_INVALID", code_of(pool:broadcast(LUA, 1, { key = "a" })))
      pool:close()
      assert.equal("TP_CLOSED", code_of(pool:broadcast(LUA)))
    end)

    it("a broadcast is awaited while a worker is busy", function()
      local pool, gate, replies = new_pool { core_workers = 1 }, new_gate(), nil
      pool:submit(LUA, gate.path, { name = "hold" })
      gate.reached()
      coroutine.wrap(function() replies = pool:broadcast(LUA, 7, { await = true }) end)()
      assert.is_nil(replies)
      gate.open()
      loop_until(pool, function() return replies end)
      assert.same({ 7 }, replies)
    end)

    it("the latest replay survives a crash and a reload", function()
      local pool, script = new_pool { core_workers = 1 }, write("setting.lua", SETTING)
      assert.equal("default", pool:run(script, nil, { name = "get" }))
      assert(pool:broadcast(script, "old", { name = "set", replay = true }))
      assert(pool:broadcast(script, "\255new", { name = "set", replay = true }))
      assert.equal("TP_WORKER_DIED", code_of(pool:run(script, nil, { name = "exit" })))
      assert.equal("\255new", pool:run(script, nil, { name = "get" }))
      assert(pool:reload())
      assert.equal("\255new", pool:run(script, nil, { name = "get" }))
    end)

    it("a reload brings new code, or leaves the old if a preload is broken", function()
      write("version.lua", "return 1")
      local script = write("app.lua", "local version = require 'version' return function() return version end")
      local pool, reloaded = new_pool { core_workers = 2, preload = { script } }, nil
      assert(pool:ready())
      write("version.lua", "return 22")
      coroutine.wrap(function() reloaded = pool:reload { await = true } end)()
      loop_until(pool, function() return reloaded end)
      assert.same({ 22, 22 }, pool:broadcast(script))
      write("version.lua", "error 'broken'")
      assert.matches("^TP_LOAD_FAILED: .*broken", tostring(select(2, pool:reload())))
      assert.equal(22, pool:run(script))
      assert.equal("TP_INVALID", code_of(pool:reload { wait = true }))
      pool:close()
      assert.equal("TP_CLOSED", code_of(pool:reload()))
    end)

    it("worker_limit keeps a script in one worker, and holds up no other", function()
      local pool, gate = new_pool { core_workers = 3 }, new_gate()
      local held = pool:submit(LUA, gate.path, { name = "hold", worker_limit = 1 })
      gate.reached()
      local waiting = pool:submit(LUA, nil, { name = "pid", worker_limit = 1 })
      assert.equal("default", pool:run(write("setting.lua", SETTING), nil, { name = "get" }))
      assert.is_false(waiting.done)
      gate.open()
      assert.equal(held:wait(), waiting:wait())
      for _, pid in pool:map(LUA, { 1, 2, 3, 4 }, { name = "pid", worker_limit = 1 }) do
        assert.equal(held:wait(), pid)
      end
    end)

    it("min_workers replaces a worker that is killed while idle", function()
      local pool, latest = new_pool { core_workers = 1, min_workers = 1 }, nil
      pool:on("worker_start", function(event) latest = event.pid end)
      local first = pool:run(LUA, nil, { name = "pid" })
      assert(uv.kill(first, "sigkill"))
      loop_until(pool, function() return latest and latest ~= first end)
      assert.equal(latest, pool:run(LUA, nil, { name = "pid" }))
    end)

    it("start_timeout_ms bounds loading", function()
      local pool = new_pool { start_timeout_ms = 500, grace_ms = 0 }
      assert.equal("TP_LOAD_FAILED", code_of(pool:run(write("stuck.lua", "repeat until false"))))
    end)

    it("with drain_on_sigterm, a task that is blocked in a read finishes", function()
      local pool, gate = new_pool { core_workers = 1, drain_on_sigterm = true }, new_gate()
      local pid, reason = pool:run(LUA, nil, { name = "pid" }), nil
      pool:on("worker_exit", function(event) reason = event.reason end)
      local task = pool:submit(LUA, gate.path, { name = "hold" })
      gate.reached()
      assert(uv.kill(pid, "sigterm"))
      gate.open()
      assert.same({ pid }, { task:wait() })
      loop_until(pool, function() return reason end)
      assert.equal("sigterm", reason)
    end)
  end)
end

describe("a new client of a shared pool", function()
  before_each(support.begin_test)
  after_each(support.end_test)

  for how, expression in pairs {
    ["require, beside the script"] = "require 'lib.version'",
    ["require, along package.path"] = "require 'version'",
    ["dofile"] = "dofile(folder .. '/version.lua')",
    ["loadfile"] = "loadfile(folder .. '/version.lua')()",
  } do
    it("gets the current code of a file that a task loads by " .. how, function()
      local folder = write("lib/version.lua", "return 1"):match "^(.*)/"
      local script = write("app.lua", [[
        local version
        return function(folder)
          package.path = folder .. "/?.lua;" .. package.path
          version = version or ]] .. expression .. [[
          return version
        end]])
      local options = { shared = support.new_shared_name(), core_workers = 1 }
      local old = support.new_pool(options)
      assert.equal(1, old:run(script, folder))
      write("lib/version.lua", "return 22")
      assert.equal(22, support.new_pool(options):run(script, folder))
      assert.equal(1, old:run(script, folder))
    end)
  end

  it("leaves a private pool's loaders alone", function()
    local script = write("what.lua", "return function() return debug.getinfo(dofile).what end")
    assert.equal("C", support.new_pool():run(script))
  end)
end)
