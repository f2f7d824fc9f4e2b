local polypool = require "polypool"

local ledger = assert(io.open(os.getenv("STRESS_LEDGER"), "a"))

return function(arg)
  local id, hangs, text = table.unpack(arg)
  ledger:write(id .. "\n"):flush()
  while hangs and not polypool.current_task().cancelled do
  end
  return { 2 * id, text }
end
