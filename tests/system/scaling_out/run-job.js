// Puts one job through Redis and a BullMQ worker, and prints what Redis then says about it.
const { once } = require('node:events');
const { join } = require('node:path');
const { Queue, QueueEvents, Worker } = require('bullmq');
const { Pool } = require('polypool');
const { createProcessor } = require('polypool/bullmq');

async function main({ port, queueName, script, data, options, attempts, cancel, perJob }) {
  const connection = { host: '127.0.0.1', port };
  const queue = new Queue(queueName, { connection });
  const events = new QueueEvents(queueName, { connection, lastEventId: '0' });
  const progress = [];
  events.on('progress', (event) => progress.push(event.data));
  const ended = Promise.race([once(events, 'completed'), once(events, 'failed')]);

  const pool = new Pool({ coreWorkers: 1 });
  const processor = perJob
    ? createProcessor(
        () => join(__dirname, script),
        (job) => ({ pool, name: job.name }),
      )
    : createProcessor(join(__dirname, script), options);
  const worker = new Worker(queueName, processor, { connection });
  if (cancel) worker.on('progress', (job) => worker.cancelJob(job.id));

  const { id } = await queue.add(options.name ?? 'job', data, { attempts });
  await ended;
  const job = await queue.getJob(id);
  const { returnvalue, failedReason, stacktrace, attemptsMade } = job;
  const state = await job.getState();
  const ranOnOwnPool = pool.stats().completed;
  console.log(
    JSON.stringify({
      state,
      returnvalue,
      failedReason,
      stacktrace,
      attemptsMade,
      progress,
      ranOnOwnPool,
    }),
  );
  await Promise.all([worker, events, queue, pool].map((part) => part.close()));
}

main(JSON.parse(process.argv[2]));
