-- Usage: measure.lua CONTENDER. Prints the figures as JSON.
local uv = require "luv"

local WINDOW, script = 256, arg[0]:match "^(.*)/" .. "/work.lua"
local contenders = {}

-- Each gives a function that runs `count` tasks, `window` at a time, and calls `done` after each.
function contenders.polypool()
  local pool = assert(require("polypool").new { core_workers = 2 })
  return function(count, window, done)
    local tasks = {}
    for a = 1, count + window do
      local slot = a % window + 1
      if a > window then done(assert(tasks[slot]:wait() == a - window + 2)) end
      if a <= count then tasks[slot] = pool:submit(script, { a = a, b = 2 }) end
    end
  end
end

function contenders.luv()
  local on_result
  local context = uv.new_work(function(a, b) return a, a + b end, function(a, sum) on_result(assert(sum == a + 2)) end)
  return function(count, window, done)
    local queued = window
    function on_result()
      done()
      queued = queued + 1
      if queued <= count then context:queue(queued, 2) end
    end
    for a = 1, window do
      context:queue(a, 2)
    end
    uv.run()
  end
end

local run = contenders[arg[1]]()

local count, throughput = 20000, nil
for _ = 1, 3 do
  local start = uv.hrtime()
  run(count, WINDOW, function() end)
  throughput = count / (uv.hrtime() - start) * 1e6
  count = math.ceil(throughput * 600)
end

local times, last = {}, uv.hrtime()
run(20000, 1, function()
  local now = uv.hrtime()
  times[#times + 1], last = now - last, now
end)
table.sort(times)
print(('{"throughput": %f, "latency": %f}'):format(throughput, times[#times // 2] / 1000))
io.stdout:flush()
os.exit(true)
