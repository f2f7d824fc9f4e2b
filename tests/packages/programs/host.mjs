import { Pool, run } from 'polypool';
import { createProcessor } from 'polypool/bullmq';
import { threadPool } from 'polypool/threadpool';
import assert from 'node:assert/strict';

for (const script of ['double.js', 'double.py', 'double.lua']) console.log(await run(script, 21));

const threads = new Pool({ isolation: 'thread' });
assert.equal(await threads.run('double.js', 2), 4);
await threads.close();
assert.equal(typeof createProcessor('double.js'), 'function');
assert.equal(typeof threadPool.ThreadPool, 'function');
