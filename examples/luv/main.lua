-- Results arrive in luv's event loop, which never blocks.
local polypool = require "polypool"
local uv = require "luv"

local script = (arg[0]:match "^(.*)/" or ".") .. "/../scripts/primes.js"

local pool <close> = assert(polypool.new())
local poll = uv.new_poll(assert(pool:descriptor()))
poll:start("r", function() pool:step() end)

local limits = { 1000, 1000000, 10000000 }
local left = #limits
for _, below in ipairs(limits) do
  pool:submit(script, { below = below }, {
    on_done = function(count, err)
      print(err or ("%d primes below %d"):format(count, below))
      left = left - 1
      if left == 0 then poll:close() end
    end,
  })
end
uv.run()
