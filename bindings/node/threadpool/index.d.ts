import type { EventEmitter } from 'node:events';

/** See docs/migrating.md. Durations are milliseconds. */
export interface Options {
  coreThreads?: number;
  maxThreads?: number;
  sync?: boolean;
  expansion?: boolean;
  maxWork?: number;
  preCreate?: boolean;
  maxIdleTime?: number;
  /** Counted from submit. */
  timeout?: number;
  /** One of `constants.DISCARD_POLICY`. */
  discardPolicy?: number;
  /** Has no effect: workers are woken, and do not poll. */
  pollIntervalTime?: number;
  isolation?: 'thread' | 'process';
  shared?: string;
}

export interface Work<Result = unknown> extends EventEmitter<{
  done: [Result];
  error: [string];
  timeout: [];
  cancel: [];
}> {
  readonly workId: number;
  /** One of `constants.WORK_STATE`. */
  readonly state: number;
  setTimeout(ms: number): void;
  clearTimeout(): void;
  /** Whether that ended the task. */
  cancel(): boolean;
}

export interface ThreadPool {
  submit<Result = unknown>(
    fileOrSource: string | ((arg: any) => unknown),
    arg?: unknown,
  ): Promise<Work<Result>>;
  ref(): void;
  unref(): void;
  /** Cancels every task and ends the threads. A later submit starts new ones. */
  stop(): Promise<void>;
}

export const threadPool: Record<
  `${'' | 'Sync' | 'Async' | 'CPU' | 'Fixed' | 'Single'}ThreadPool`,
  new (options?: Options) => ThreadPool
> &
  Record<`default${'' | 'Sync' | 'Async' | 'Cpu' | 'Fixed' | 'Single'}ThreadPool`, ThreadPool>;

export const constants: {
  DISCARD_POLICY: { ABORT: 1; CALLER_RUN: 2; OLDEST_DISCARD: 3; DISCARD: 4; NOT_DISCARD: 5 };
  THREAD_STATE: { IDLE: 0; BUSY: 1; DEAD: 2 };
  WORK_STATE: { PENDDING: 0; RUNNING: 1; END: 2; CANCELED: 3 };
};

/** Defaults, which a pool reads when it is first used. */
export const config: Record<
  'CORE_THREADS' | 'MAX_THREADS' | 'MAX_WORK' | 'MAX_IDLE_TIME' | 'POLL_INTERVAL_TIME',
  number
>;
