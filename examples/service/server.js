// An HTTP service that reloads on SIGHUP and drains on SIGTERM. Usage: node server.js [PORT]
// With POOL=name, all of its processes use one shared pool. See docs/service.md.
const http = require('node:http');
const { Pool } = require('polypool');

const script = `${__dirname}/handler.js`;
const pool = new Pool({
  shared: process.env.POOL,
  coreWorkers: 2,
  minWorkers: 2,
  preload: [script],
  startTimeout: 30_000,
  timeout: 20_000,
  drainOnSigterm: true,
});
pool.on('workerExit', ({ pid, reason }) => console.error(`worker ${pid} left: ${reason}`));

const server = http.createServer(async (request, response) => {
  try {
    response.end(JSON.stringify(await pool.run(script, request.url)));
  } catch (error) {
    console.error(error);
    const { code, pid } = /** @type {import('polypool').PoolError} */ (error);
    response.writeHead(500).end(JSON.stringify({ code, pid }));
  }
});

process.on('SIGHUP', () =>
  pool.reload().then(
    () => console.log('reloaded'),
    (error) => console.log(`still on the old code: ${error.code}`),
  ),
);
process.once('SIGTERM', () => server.close(() => pool.close()));

void pool.ready().then(() =>
  server.listen(Number(process.argv[2] ?? 8080), '127.0.0.1', () => {
    const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
    console.log(`http://127.0.0.1:${port}`);
  }),
);
