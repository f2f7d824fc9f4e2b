-- As items.js.
local tasks = {}
local log, plan

local function read(path)
  local file <close> = assert(io.open(path))
  return file:read "a"
end

local function runs_of(n) return select(2, read(log):gsub("%f[%d]" .. n .. "\n", "")) end

function tasks.__setup__(data) log, plan = data.log, data.plan end

function tasks.main(n)
  assert(io.open(log, "a")):write(n, "\n"):close()
  local action = plan["item " .. n] or ""
  if action == "die" or (action == "die once" and runs_of(n) == 1) then os.execute "kill -KILL $PPID" end
  if action == "throw" then error "planned" end
  if action == "dawdle" then os.execute "sleep 0.1" end
  if action == "hang" then os.execute "sleep infinity" end
  if action:find "^/" then read(action) end
  return 2 * n
end

return tasks
