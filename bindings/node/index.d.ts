import { EventEmitter } from 'node:events';
import type { ResourceLimits } from 'node:worker_threads';

/** A script file: a path, or a `file:` URL. */
export type Script = string | URL;

/** Milliseconds. `null` and `Infinity` mean no limit. */
export type Duration = number | null;

export type StatusName =
  | 'TP_INVALID'
  | 'TP_LOAD_FAILED'
  | 'TP_SCRIPT_ERROR'
  | 'TP_BAD_VALUE'
  | 'TP_TIMEOUT'
  | 'TP_CANCELLED'
  | 'TP_OVERLOADED'
  | 'TP_DISCARDED'
  | 'TP_WORKER_DIED'
  | 'TP_CLOSED'
  | 'TP_DISCONNECTED'
  | 'TP_SYSTEM';

export interface Runtime {
  command?: string;
  arguments?: string[];
  environment?: Record<string, string>;
  extensions?: string[];
  interleaves?: boolean;
  data?: unknown;
}

/** A JSON object that travels with a task. */
export type Context = Record<string, any>;

export interface OutputLine {
  /** Without its end. */
  text: string;
  stream: 'stdout' | 'stderr';
  context: Context;
  /** In a map, the item's position. */
  index?: number;
}

/** Task options that a pool can also set for all its tasks. */
export interface TaskDefaults {
  timeout?: Duration;
  grace?: Duration;
  retries?: number;
  /** Gets each line that a task prints, before its result. If it throws, the task fails. */
  onOutput?: ((line: OutputLine) => void) | null;
}

/** See docs/options.md. */
export interface PoolOptions extends TaskDefaults {
  preset?: 'sync' | 'async' | 'cpu' | 'fixed' | 'single';
  coreWorkers?: number;
  maxWorkers?: number;
  minWorkers?: number;
  expansion?: boolean;
  expandAt?: number | null;
  maxWork?: number | null;
  discardPolicy?: 'not_discard' | 'abort' | 'discard' | 'discard_oldest' | 'wait' | 'caller_run';
  concurrency?: number;
  maxIdleTime?: Duration;
  maxTasksPerWorker?: number | null;
  retireMemory?: number | null;
  maxMemory?: number | null;
  maxValueSize?: number;
  preCreate?: boolean | string[];
  preload?: Script[];
  workerData?: unknown;
  runtimes?: Record<string, Runtime>;
  isolation?: 'process' | 'thread' | 'inline';
  /** Node's flags for JavaScript workers, in place of the host's own. */
  execArgv?: string[];
  /** Variables that workers get besides the host's. */
  env?: Record<string, string | undefined>;
  /** For each JavaScript worker, as for a `Worker`. */
  resourceLimits?: ResourceLimits;
  shared?: string | null;
  ignoreEnv?: string[];
  /** The limit on starting a worker and loading a script. */
  startTimeout?: Duration;
  /** A worker that gets SIGTERM finishes its tasks first. */
  drainOnSigterm?: boolean;
  /** For Python workers. */
  startMethod?: 'spawn' | 'forkserver';
  preloadModules?: string[];
  /** A file that gets a timeline of the workers. It is complete once the pool has closed. */
  trace?: string | null;
  /** Called at each submit. A task's own `context` is merged over what it returns. */
  context?: (() => Context | null | undefined) | null;
}

export interface TaskOptions extends TaskDefaults {
  name?: string | null;
  language?: string | null;
  queueTimeout?: Duration;
  priority?: number;
  key?: string | number | null;
  /** At most this many workers load the script. Give it with each of the script's tasks. */
  workerLimit?: number | null;
  /** What the script reads as `currentTask().context`. */
  context?: Context | null;
  /** Stops the task, which then rejects with an `AbortError`. */
  signal?: AbortSignal | EventEmitter | null;
  /** With `isolation: 'thread'`, what to move rather than copy, as for `postMessage`. */
  transfer?: readonly object[];
  /** Gets what the script passes to `currentTask().progress()`. If it throws, the task fails. */
  onProgress?: (message: any) => void;
}

export interface MapOptions extends Omit<TaskOptions, 'transfer'> {
  /** `false` gives results as they finish. */
  ordered?: boolean;
  /** `true` gives each item an `Outcome`, and goes on after a failure. */
  settle?: boolean;
  /** How many items may be read but not yet given back. */
  window?: number;
}

export interface BroadcastOptions extends Omit<TaskOptions, 'transfer' | 'key'> {
  /** Later workers run it too, before their first task. It replaces the function's last replay. */
  replay?: boolean;
}

export type Outcome<Result> = { index: number; value: Result } | { index: number; error: unknown };

/** In milliseconds. */
export interface Totals {
  sum: number;
  max: number;
}

export interface Percentiles extends Totals {
  p50: number;
  p90: number;
  p99: number;
}

export interface ScriptStats {
  script: string;
  name: string;
  completed: number;
  failed: number;
  wait: Totals;
  run: Totals;
}

export type ExitReason =
  | 'idle'
  | 'closed'
  | 'recycled'
  | 'reload'
  | 'sigterm'
  | 'evicted'
  | 'crash'
  | 'stopped'
  | 'memory'
  | 'unresponsive'
  | 'start_failed';

export interface WorkerIdentity {
  /** Its number in the pool. */
  worker: number;
  pid: number;
  language: string;
}

export interface WorkerState extends WorkerIdentity {
  state: 'starting' | 'idle' | 'busy' | 'leaving';
  finished: number;
  /** What it is running, or empty. */
  script: string;
  name: string;
  /** Milliseconds in that state. */
  for: number;
}

export interface TaskEvent {
  /** As `currentTask().id`. */
  id: number;
  script: string;
  name: string;
  status: 'TP_OK' | StatusName;
  waitMs: number;
  runMs: number;
  /** 0 if the task never ran. */
  worker: number;
  pid: number;
  tries: number;
}

export interface WorkerStartEvent extends WorkerIdentity {
  /** On the monotonic clock. */
  startedMs: number;
  loadMs: number;
}

export interface WorkerExitEvent extends WorkerIdentity {
  reason: ExitReason;
  message: string;
  exitCode: number;
  signal: number;
  /** How many it ran. */
  tasks: number;
}

/** See docs/observing.md. */
export interface PoolEvents {
  task: [TaskEvent];
  workerStart: [WorkerStartEvent];
  workerExit: [WorkerExitEvent];
}

export interface Stats {
  /** The milliseconds that the counts cover. */
  elapsed: number;
  queued: number;
  running: number;
  completed: number;
  failed: Partial<Record<StatusName, number>>;
  utilization: number;
  wait: Percentiles;
  run: Percentiles;
  slots: number;
  /** By language. */
  workers: Record<string, number>;
  pids: number[];
  scripts: ScriptStats[];
  workersStarted: number;
  workerExits: Record<string, number>;
  workerStates: WorkerState[];
  /** What `share` holds. */
  sharedValues: number;
  sharedBytes: number;
  /** Of a shared pool: the pids of its clients and its server, and the path of its log. */
  clients?: number[];
  clientStates?: { pid: number; tasks: number }[];
  server?: number;
  log?: string;
}

/** Stands for a shared value, anywhere in a task's argument. */
export interface Share<Value = unknown> {
  /** The value, with its buffers mapped. If it is writable, they show what tasks write. */
  readonly value: Value;
  /** The memory goes once its tasks have ended. Buffers from `value` stay valid. */
  close(): void;
  [Symbol.dispose](): void;
}

type Method<Export> = Export extends (...parameters: infer Parameters) => infer Result
  ? (
      ...parameters: Parameters extends []
        ? [arg?: undefined, options?: CallOptions]
        : [] extends Parameters
          ? [arg?: Shareable<Parameters[0]>, options?: CallOptions]
          : [arg: Shareable<Parameters[0]>, options?: CallOptions]
    ) => Promise<Awaited<Result>>
  : never;

type CallOptions = Omit<TaskOptions, 'name'>;

/** A value, or the same with a share in place of it or of any part. */
export type Shareable<Value> =
  | Value
  | Share<Value>
  | (Value extends Leaf ? never : { [Key in keyof Value]: Shareable<Value[Key]> });

type Leaf =
  | string
  | number
  | bigint
  | boolean
  | null
  | undefined
  | Date
  | Error
  | ArrayBufferLike
  | ArrayBufferView
  | ReadonlyMap<unknown, unknown>
  | ReadonlySet<unknown>;

/** A task has one argument, and a generator needs `stream`. */
type IsTask<Export> = Export extends (arg: never) => infer Result
  ? [Result] extends [never]
    ? true
    : 0 extends 1 & Result
      ? true
      : [Result] extends [Generator | AsyncGenerator]
        ? false
        : true
  : false;

type NoMethod = '__setup__' | '__teardown__' | 'then' | 'toJSON' | keyof Object | symbol;

/** A script's functions, as methods that run them in a pool. */
export type Module<Exports> = {
  readonly [
    Name in Exclude<keyof Exports, NoMethod> as IsTask<Exports[Name]> extends true ? Name : never
  ]: Method<Exports[Name]>;
} & (IsTask<Exports> extends true ? { readonly default: Method<Exports> } : unknown);

export class Pool extends EventEmitter<PoolEvents> {
  constructor(options?: PoolOptions);

  /** Calls a script's function with `arg`. */
  run<Result = unknown>(script: Script, arg?: unknown, options?: TaskOptions): Promise<Result>;

  /** Runs one task for each of `args`, which it reads lazily. Leaving the loop cancels the rest. */
  map<Result = unknown>(
    script: Script,
    args: Iterable<unknown> | AsyncIterable<unknown>,
    options: MapOptions & { settle: true },
  ): AsyncGenerator<Outcome<Result>, void>;
  map<Result = unknown>(
    script: Script,
    args: Iterable<unknown> | AsyncIterable<unknown>,
    options?: MapOptions,
  ): AsyncGenerator<Result, void>;

  /** The items of a script that is a generator. Leaving the loop cancels it. */
  stream<Item = unknown>(
    script: Script,
    arg?: unknown,
    options?: TaskOptions,
  ): AsyncGenerator<Item, void>;

  /** Runs once on each live worker of the script's language, and gives each one's result. */
  broadcast<Result = unknown>(
    script: Script,
    arg?: unknown,
    options?: BroadcastOptions,
  ): Promise<Result[]>;

  /** Replaces every worker, a few at a time. Once it resolves, no task starts on old code. */
  reload(): Promise<void>;

  /** Give it the script's type: `pool.module<typeof import('./images.js')>(url)`. */
  module<Exports = Record<string, (arg?: unknown) => unknown>>(script: Script): Module<Exports>;

  /** Settles once the workers of `preCreate` and `preload` have started and loaded their scripts. */
  ready(): Promise<void>;

  /** Resolves once the pool holds fewer tasks than its `maxWork`. */
  room(): Promise<void>;

  /** Stores a value once, for many tasks. With `writable`, all of them write to the same buffers. */
  share<Value>(value: Value, options?: { writable?: boolean }): Share<Value>;

  /**
   * With `interval`, the counts are those since the last such call. Without it, a private pool that
   * has closed gives its last ones.
   */
  stats(options?: { interval?: boolean }): Stats;

  /** Refuses new tasks, and waits for the rest. Those left after `timeout` are cancelled. */
  close(options?: { timeout?: Duration }): Promise<void>;

  [Symbol.asyncDispose](): Promise<void>;
}

/** Every failure, except an error that a JavaScript script threw. */
export class PoolError extends Error {
  constructor(code: StatusName, message: string, options?: ErrorOptions);
  code: StatusName;
  /** How the worker ended, for `TP_WORKER_DIED`. */
  exitCode?: number;
  signal?: number;
  /** For that and `TP_TIMEOUT`: the task, its worker, and how often it was started. */
  script?: string;
  function?: string;
  worker?: number;
  pid?: number;
  tries?: number;
}

/** `run` on the global pool. */
export const run: Pool['run'];

/** The one pool that every binding in this process shares. */
export function globalPool(): Pool;

/** Sets the global pool's options, before its first use. */
export function configure(options: PoolOptions): void;

export interface Task {
  /** True once the task was cancelled or timed out. A busy loop can read it. */
  readonly cancelled: boolean;
  /** Aborts at the same time, once the script yields to the event loop. */
  readonly signal: AbortSignal;
  /** What the pool's events know it by. Read this and `context` before the task ends. */
  readonly id: number;
  /** Empty if the caller gave none. */
  readonly context: Context;
  progress(message: unknown): void;
}

/** Whether this code runs in a pool's worker, be it a process or a thread. */
export const isWorker: boolean;

/** In a script, the task that is running. */
export function currentTask(): Task | undefined;

declare global {
  /** This module, in a script that a pool runs, whether or not its project has installed it. */
  var polypool: typeof import('./index.js');
}
