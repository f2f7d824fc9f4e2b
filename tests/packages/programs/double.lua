local polypool = require "polypool"

return function(n) return polypool.current_task() and n * 2 end
