import type { Job, Processor } from 'bullmq';
import type { Pool, Script, TaskOptions } from './index.js';

export interface ProcessorOptions extends Omit<TaskOptions, 'signal' | 'onProgress' | 'transfer'> {
  /** The global pool by default. */
  pool?: Pool;
}

/**
 * A processor for BullMQ's `Worker`. The script gets `job.data`, and its result completes the job.
 * Either argument may be a function of the job.
 */
export function createProcessor<Data = any, Result = any>(
  script: Script | ((job: Job<Data, Result>) => Script),
  options?: ProcessorOptions | ((job: Job<Data, Result>) => ProcessorOptions),
): Processor<Data, Result>;
