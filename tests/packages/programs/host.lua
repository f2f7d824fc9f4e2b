local polypool = require "polypool"

for _, script in ipairs { "double.js", "double.py", "double.lua" } do
  print((assert(polypool.run(script, 21))))
end
