local tasks = {}

function tasks.add(pair) return pair[1] + pair[2] end

function tasks.fail(message) error(message) end

function tasks.exit(code) os.exit(code) end

function tasks.spin()
  while true do
  end
end

function tasks.child()
  local pipe <close> = assert(io.popen("echo -n hello"))
  return pipe:read("a")
end

function tasks.shout(word)
  print(word)
  io.stderr:write(word, "\n")
  return word
end

function tasks.nest(depth)
  local value = 0
  for _ = 1, depth do value = { value } end
  return value
end

function tasks.fill(size) return ("x"):rep(size) end

function tasks.main(arg) return arg end

return tasks
