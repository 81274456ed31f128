// Runs the inputs, in a process of its own so that a hang or an abort can be reported. It writes a line of JSON before
// each input, and one for each finding.
import { writeSync } from 'node:fs';
import { messageOf } from '../../src/protocol/errors.ts';
import { inputOf, type Shape, textOfSize } from './inputs.ts';
import type { Plan, Report } from './run.ts';
import type { Target } from './target.ts';
import { targets } from './targets/index.ts';

/** In CPU time. Below the first, growth cannot be told from noise. The second is too slow however it grows. */
const [NOTICEABLE_MS, TOO_SLOW_MS] = [100, 2000];
/** Doubling the size doubles linear work, and quadruples quadratic work. */
const MAX_GROWTH = 3.2;
/** Most shapes that still look linear at this size are not doubled further, which leaves time for more shapes. */
const TRIAL_SIZE = 8192;
const MAX_FINDINGS_EACH = 3;

const report = (line: Report) => writeSync(1, `${JSON.stringify(line)}\n`);

function cpuMs(work: () => void): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

function checkGrowth(target: Target, shape: Shape, mayStopEarly: boolean): void {
  const time = (size: number) => cpuMs(() => target.check(textOfSize(shape, size)));
  // The best of three, since a collection or a compilation can slow any one.
  const bestTime = (size: number) => Math.min(time(size), time(size), time(size));
  for (let halvings = Math.max(0, Math.ceil(Math.log2(target.limit / 128))); halvings >= 0; halvings--) {
    const size = Math.floor(target.limit / 2 ** halvings);
    const first = time(size);
    if (mayStopEarly && size >= TRIAL_SIZE && first < NOTICEABLE_MS && first < 1 + 7 * time(size >> 2)) return;
    if (first < NOTICEABLE_MS) continue;
    if (first > TOO_SLOW_MS) throw new Error(`${size} characters took ${Math.round(first)} ms`);
    const [quarter, half, ms] = [size >> 2, size >> 1, size].map(bestTime);
    if (ms > NOTICEABLE_MS && Math.min(ms / half, half / quarter) > MAX_GROWTH)
      throw new Error(
        `doubling twice, to ${size} characters, took ${[quarter, half, ms].map(Math.round).join(', ')} ms`,
      );
  }
}

function runInput(target: Target, { seed, seconds }: Plan, index: number): void {
  const input = inputOf(target, seed, index);
  if (typeof input === 'string') target.check(input);
  else if (seconds !== undefined) checkGrowth(target, input, index % 100 !== 98);
  else target.check(textOfSize(input, index === 0 ? target.limit : Math.min(target.limit, 1000)));
}

const plan: Plan = JSON.parse(process.argv[2]);
for (const target of targets.filter(({ name }) => plan.names?.includes(name) ?? true)) {
  let [ms, findings] = [0, 0];
  const hasMore = (index: number) => (plan.seconds === undefined ? index < plan.inputs : ms < plan.seconds * 1000);
  for (let index = 0; hasMore(index) && findings < MAX_FINDINGS_EACH; index++) {
    const at = { target: target.name, index, input: inputOf(target, plan.seed, index) };
    report(at);
    ms += cpuMs(() => {
      try {
        runInput(target, plan, index);
      } catch (error) {
        findings++;
        report({ ...at, problem: messageOf(error).slice(0, 300) });
      }
    });
  }
}
