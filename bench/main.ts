// `npm run bench [-- NAME…]`: runs the benchmarks in this folder, one per file, and prints their results.
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import type { Benchmark } from './support/measure.ts';
import { runMain } from './support/scope.ts';

const known = readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
  .map((file) => file.slice(0, -'.ts'.length));
const requested = process.argv.slice(2);
const unknown = requested.find((name) => !known.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`);
  process.exit(1);
}

async function runBenchmark(name: string): Promise<void> {
  const { measure }: { measure: Benchmark } = await import(`./${name}.ts`);
  console.log(`\n${name}`);
  await runMain(async (scope) => {
    for (const { label, value, target } of await measure(scope)) {
      const verdict = target ? `  (target: ${target.description}; ${target.met ? 'met' : 'MISSED'})` : '';
      console.log(`  ${label.padEnd(48)} ${value}${verdict}`);
      if (target?.met === false) process.exitCode = 1;
    }
  });
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
console.log(`Node ${process.version} on ${process.platform}, ${machine}, load ${loadavg()[0]?.toFixed(1)}`);
for (const name of requested.length > 0 ? requested : known) await runBenchmark(name);
