// Four HTTP processes draw on one pool of two workers. Usage: node server.js [PORT]
const cluster = /** @type {import('node:cluster').Cluster} */ (
  /** @type {unknown} */ (require('node:cluster'))
);
const http = require('node:http');
const { Pool } = require('polypool');

if (cluster.isPrimary) {
  let starting = 4;
  for (let i = 0; i < starting; i++) cluster.fork();
  cluster.on(
    'listening',
    (_, { port }) => --starting === 0 && console.log(`http://127.0.0.1:${port}`),
  );
} else {
  const pool = new Pool({ shared: 'cluster-example', coreWorkers: 2 });
  const server = http.createServer((request, response) => {
    pool.run(`${__dirname}/../scripts/primes.js`, { below: Number(request.url?.slice(1)) }).then(
      (primes) => response.end(JSON.stringify({ primes })),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  server.listen(Number(process.argv[2] ?? 8080), '127.0.0.1');
}
