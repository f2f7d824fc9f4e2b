-- Which Lua a script gets, and what differs between them.
local support = require "tests.lua.support"
local uv = require "luv"

local new_pool, write = support.new_pool, support.write
local KIND = "return function() return jit and 'LuaJIT' or _VERSION end"
local OWN_KIND = jit and "LuaJIT" or _VERSION

describe("each kind of Lua", function()
  before_each(support.begin_test)
  after_each(support.end_test)

  for kind, make in pairs(support.KINDS) do
    it("gets its own kind of worker in a " .. kind .. " pool, unless a #! line names luajit", function()
      local pool = make()
      assert.equal(OWN_KIND, pool:run(write("plain.lua", KIND)))
      assert.equal(OWN_KIND, pool:run(write("plain", "#!/usr/bin/env lua\n" .. KIND)))
      assert.equal("LuaJIT", pool:run(write("fast", "#!/usr/bin/env luajit\n" .. KIND), "\255"))
      assert.equal("LuaJIT", pool:run(write("fast.lua", "#!/usr/bin/luajit -O3\n" .. KIND)))
      assert.equal("LuaJIT", pool:run(write("named.lua", KIND), nil, { language = "luajit" }))
    end)
  end

  it("sends whole numbers as integers, and refuses an integer that it cannot hold", function()
    local pool = new_pool()
    local script = write("numbers.py", "def main(text): return eval(text)\ndef show(value): return repr(value)")
    local values = { 3, -9007199254740991, 0.5, -1 / math.huge, 2 ^ 53 }
    assert.equal("[3, -9007199254740991, 0.5, -0.0, 9007199254740992.0]", pool:run(script, values, { name = "show" }))
    assert.same({ 9007199254740991, -9007199254740991 }, pool:run(script, "[2**53 - 1, 1 - 2**53]"))
    for _, text in ipairs { "9007199254740993", "-9007199254740993" } do
      local value, err = pool:run(script, "[" .. text .. "]")
      if math.type then
        assert.equal(text, tostring(value[1]))
      else
        assert.matches("^TP_BAD_VALUE: result%[1%]: the integer is too large", "" .. err)
      end
    end
  end)

  it("shows only the script's own frames in a stack", function()
    local _, err = new_pool():run(write("throws.lua", "return function()\n  error 'no'\nend"))
    assert.matches("^stack traceback:.*throws.lua:2", err.stack)
    assert.not_matches("runner", err.stack)
  end)

  it("finds the files beside a link's target, and then those beside the link", function()
    write("real/first.lua", "return 'target'")
    write("first.lua", "return 'link'")
    local link = write("second.lua", "return 'link'"):gsub("second.lua$", "link.lua")
    local source = "local found = { (require 'first'), (require 'second') } return function() return found end"
    assert(uv.fs_symlink(write("real/script.lua", source), link))
    assert.same({ "target", "link" }, new_pool():run(link))
  end)

  it("destroys a pool that is collected", function()
    local pid = require("polypool").new():run(support.LUA, nil, { name = "pid" })
    collectgarbage()
    collectgarbage()
    assert.is_nil(uv.fs_stat("/proc/" .. pid))
  end)
end)
