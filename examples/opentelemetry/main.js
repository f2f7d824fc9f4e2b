// A span in a Python worker becomes the child of a span here. Both are printed.
// Run `npm ci` here and `pip install opentelemetry-sdk`, then: node main.js
const { context, propagation, trace } = require('@opentelemetry/api');
const sdk = require('@opentelemetry/sdk-trace-node');
const { Pool } = require('polypool');

const exporter = new sdk.InMemorySpanExporter();
new sdk.NodeTracerProvider({ spanProcessors: [new sdk.SimpleSpanProcessor(exporter)] }).register();

const pool = new Pool({
  // Called at each submit, so it sees the span that is active there.
  context() {
    const carrier = {};
    propagation.inject(context.active(), carrier);
    return carrier;
  },
  onOutput: ({ text, stream }) => process[stream].write(`${text}\n`),
});

/** @param {string} text */
const handleRequest = (text) =>
  trace.getTracer('host').startActiveSpan(`request ${text}`, async (span) => {
    try {
      return await pool.run(`${__dirname}/count.py`, text);
    } finally {
      span.end();
    }
  });

async function main() {
  await Promise.all(['one', 'two words'].map(handleRequest));
  await pool.close();
  for (const span of exporter.getFinishedSpans()) {
    const { traceId, spanId } = span.spanContext();
    console.log(`${span.name}: trace ${traceId}, span ${spanId}`);
  }
}

void main();
