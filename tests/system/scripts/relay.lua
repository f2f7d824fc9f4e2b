-- As relay.js.
local polypool = require "polypool"
local pool = polypool.global_pool()
local relay = {}

local function kept(value, err)
  if err then error(err) end
  if value == nil then return polypool.null end
  return value
end

function relay.echo(value) return value end

function relay.main(arg)
  local alone, mapped = {}, {}
  for index, value in ipairs(arg.values) do
    alone[index] = kept(pool:run(arg.script, value, { name = "echo" }))
  end
  for index, value, err in pool:map(arg.script, arg.values, { name = "echo" }) do
    mapped[index] = kept(value, err)
  end
  return { alone, mapped }
end

return relay
