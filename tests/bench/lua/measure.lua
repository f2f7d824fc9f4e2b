-- Usage: measure.lua CONTENDER MEASURE... Prints the figures as JSON.
local uv = require "luv"

local WINDOW, script = 256, arg[0]:match "^(.*)/" .. "/work.lua"
local contenders, measures, figures = {}, {}, {}
local pool

-- Each gives a function that runs `count` tasks, `window` at a time, and calls `done` after each.
function contenders.polypool()
  pool = assert(require("polypool").new { core_workers = 2 })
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

local function report(name, value) figures[#figures + 1] = ('"%s": %f'):format(name, value) end

local function milliseconds(work)
  local start = uv.hrtime()
  work()
  return (uv.hrtime() - start) / 1e6
end

local function median(times)
  table.sort(times)
  return times[#times // 2 + 1]
end

-- Thousands of tasks a second. `prepare(count)` gives a function that runs so many.
local function rate(prepare)
  local count = 20000
  for _, aim_ms in ipairs { 100, 400 } do
    count = math.min(1000000, math.ceil(count / milliseconds(prepare(count)) * aim_ms))
  end
  return count / milliseconds(prepare(count))
end

function measures.throughput()
  report("throughput", rate(function(count)
    return function() run(count, WINDOW, function() end) end
  end))
end

function measures.map()
  report("map", rate(function(count)
    local args = {}
    for a = 1, count do
      args[a] = { a = a, b = 2 }
    end
    collectgarbage()
    return function()
      local last
      for index, sum in pool:map(script, args) do
        if sum ~= index + 2 then error "wrong sum" end
        last = index
      end
      assert(last == count)
    end
  end))
end

function measures.latency()
  local times, last = {}, uv.hrtime()
  run(8000, 1, function()
    local now = uv.hrtime()
    times[#times + 1] = now - last
    last = now
  end)
  report("latency", median(times) / 1000)
end

function measures.string()
  local text, times = ("0123456789abcdef"):rep(1 << 20), {}
  collectgarbage()
  for round = 1, 7 do
    local echo
    times[round] = milliseconds(function() echo = pool:run(script, text) end)
    assert(echo == text)
  end
  report("string", median(times))
end

for index = 2, #arg do
  measures[arg[index]]()
end
print("{" .. table.concat(figures, ", ") .. "}")
io.stdout:flush()
os.exit(true)
