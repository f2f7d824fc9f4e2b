local polypool = require "polypool"

local scripts = (arg[0]:match "^(.*)/" or ".") .. "/../scripts/"

local pool <close> = assert(polypool.new())
local primes = pool:submit(scripts .. "primes.js", { below = 1000000 })
local similarity = pool:submit(scripts .. "similarity.py", { "kitten", "sitting" })
local words = assert(pool:run(scripts .. "words.lua", "one pool for all", { timeout_ms = 5000 }))
print(("%d primes, similarity %s, %d words"):format(assert(primes:wait()), assert(similarity:wait()), words))
