-- The same functions as in tasks.js.
local tasks = {}

function tasks.wait(gate)
  local file = assert(io.open(gate))
  file:read "*a"
  file:close()
  return "released"
end

function tasks.subprocess(gate) os.execute('python -c "import sys; open(sys.argv[1]).read()" ' .. gate) end

function tasks.say(text)
  print(text)
  io.stderr:write(text, "\n")
end

return tasks
