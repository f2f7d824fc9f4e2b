// An HTTP server that stays responsive while numpy works. Usage: node server.js [PORT]
//   /spectrum?size=800   the largest eigenvalue of a matrix of that size
//   /health              answers at once, whatever is running
const http = require('node:http');
const { Pool } = require('polypool');

const script = `${__dirname}/spectrum.py`;
const pool = new Pool({ preload: [script], timeout: 30_000, maxWork: 100, discardPolicy: 'abort' });

const server = http.createServer(async (request, response) => {
  const url = new URL(request.url ?? '', 'http://localhost');
  if (url.pathname === '/health') return response.end(JSON.stringify(pool.stats()));

  // A client that hangs up stops its task.
  const controller = new AbortController();
  response.on('close', () => controller.abort());
  try {
    const size = Number(url.searchParams.get('size'));
    response.end(JSON.stringify(await pool.run(script, size, { signal: controller.signal })));
  } catch (error) {
    response.writeHead(503).end(String(error));
  }
});

server.listen(Number(process.argv[2] ?? 8080), '127.0.0.1', () => {
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${port}`);
});
