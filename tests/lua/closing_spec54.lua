-- What only Lua 5.4 has.
local polypool = require "polypool"
local support = require "tests.lua.support"

local JS, LUA, new_gate = support.JS, support.LUA, support.new_gate

describe("with <close>", function()
  before_each(support.begin_test)
  after_each(support.end_test)

  it("a pool drains when it goes out of scope, and cancels after an error", function()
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

  it("leaving a loop cancels it at once, and a share closes", function()
    local pool = support.new_pool { core_workers = 1 }
    collectgarbage "stop"
    finally(function() collectgarbage "restart" end)
    for index in pool:stream(LUA, 1 << 30, { name = "numbers" }) do
      if index == 2 then break end
    end
    assert.same({ TP_CANCELLED = 1 }, pool:stats().failed)
    local kept
    do
      local shared <close> = pool:share(polypool.bytes "abc")
      assert.equal(3, #shared.value)
      kept = shared
    end
    assert.matches("closed", select(2, pool:run(LUA, kept)).message)
  end)
end)
