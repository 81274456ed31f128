// `npm run drill`: injects faults into a real, busy workspace, and reports what happened to every mention and task.
import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { z } from 'zod';
import { runMain } from '../bench/support/scope.ts';
import { formatSpan } from '../src/protocol/time.ts';
import { checkHistory, listFailures } from './check/check.ts';
import { FULL_DRILL, SHORT_DRILL } from './config.ts';
import { formatReport } from './format-report.ts';
import { runDrill } from './run.ts';

const MAX_FAILURES_SHOWN = 20;

const command = new Command('npm run drill --')
  .option('--seed <n>', 'repeat the plan of an earlier drill', String(randomInt(1e6)))
  .option('--cluster', 'three relay nodes on PostgreSQL behind nginx, in place of one on SQLite')
  .option('--short', `${SHORT_DRILL.mentions} mentions, a few tasks and each kind of fault, in about a minute`)
  .option('--save <file>', "write the history and the report as JSON, with each fault's time to its notice")
  .parse();
const { cluster, short, save, ...options } = command.opts();
const seed = z.coerce.number().int().safeParse(options.seed).data ?? command.error('--seed takes a whole number.');

await runMain(async (scope) => {
  const startedAt = Date.now();
  const onProgress = (line: string): void => console.error(`${formatSpan(Date.now() - startedAt)}: ${line}`);
  console.log(`The drill, on ${cluster ? 'the cluster' : 'SQLite'}, with --seed ${seed}`);
  const size = short ? SHORT_DRILL : FULL_DRILL;
  const history = await runDrill({ seed, size, layout: cluster ? 'cluster' : 'sqlite', onProgress }, scope);
  const report = checkHistory(history);
  if (save) writeFileSync(save, JSON.stringify({ history, report }));
  console.log(`\n${formatReport(report)}`);
  const failures = listFailures(report, size);
  for (const failure of failures.slice(0, MAX_FAILURES_SHOWN)) console.log(failure);
  const verdict = failures.length > 0 ? 'FAILED' : 'passed';
  console.log(`The drill has ${verdict}, in ${Math.round((Date.now() - startedAt) / 1000)} s.`);
  if (failures.length > 0) process.exitCode = 1;
});
// Senders that are still retrying would keep a failed drill from exiting.
process.exit();
