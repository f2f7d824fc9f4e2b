// Only type-checked, by `./dev lint`.
import { Pool, PoolError, run } from 'polypool';

export async function usage(): Promise<number> {
  await using pool = new Pool({ coreWorkers: 2, timeout: null });
  let sum = await run<number>(new URL('file:///add.js'), { a: 1 });
  for await (const value of pool.map<number>('add.js', [1, 2])) sum += value;
  for await (const outcome of pool.map<number>('add.js', [1, 2], { settle: true })) {
    if ('value' in outcome) sum += outcome.value;
    else if (outcome.error instanceof PoolError && outcome.error.code === 'TP_TIMEOUT') sum -= 1;
  }
  using table = pool.share(new Float64Array(4), { writable: true });
  await pool.room();
  await pool.run('fill.js', { table });
  sum += table.value[0];
  // @ts-expect-error Options are camelCase.
  new Pool({ core_workers: 2 });
  return sum;
}
