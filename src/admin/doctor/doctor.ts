// `wilco doctor`. The agent of that name is another thing: see ../report.ts.
import { setTimeout as sleep } from 'node:timers/promises';
import { orderChats } from '../../home/host-link.ts';
import { messageOf } from '../../protocol/errors.ts';
import { formatSpan } from '../../protocol/time.ts';
import type { Place } from '../setup/inspect.ts';
import { attempt, failed } from './attempt.ts';
import { type Check, error, type Finding, levels, Unchecked } from './check.ts';
import { checks } from './checks/index.ts';
import { PATIENCE, Scene } from './scene.ts';

interface Examination {
  /** The worst first. */
  findings: Finding[];
  passed: Array<{ check: string; message: string }>;
  unchecked: Array<{ check: string; message: string }>;
}

export interface Diagnosis extends Examination {
  findings: Array<Pick<Finding, 'check' | 'level' | 'message' | 'fix'>>;
  /** What `--fix` did, or with `--dry-run` would do. */
  repairs: Array<{ check: string; message: string; done: boolean }>;
}

/** For a whole check or repair, each of whose steps has a shorter limit. */
const DEADLINE = 4 * PATIENCE;

async function giveUpAfter(ms: number): Promise<never> {
  await sleep(ms, undefined, { ref: false });
  throw new Error(`it took more than ${formatSpan(ms)}`);
}

async function run<Facts>(check: Check<Facts>, scene: Scene, deadline: number): Promise<Partial<Examination>> {
  const { name } = check;
  try {
    const facts = await Promise.race([check.gather(scene), giveUpAfter(deadline)]);
    if (facts === null) return {};
    const findings = check.judge(facts);
    const message = findings.every(({ level }) => level === 'info') && check.summary?.(facts);
    return { findings, passed: message ? [{ check: name, message }] : [] };
  } catch (thrown) {
    if (thrown instanceof Unchecked) return { unchecked: [{ check: name, message: thrown.message }] };
    const message = `The check on ${name} could not be finished: ${messageOf(thrown)}`;
    return { findings: [error('doctor.check', message, 'Mend that, and run `wilco doctor` again.')] };
  }
}

function withoutEffects(findings: Finding[]): Finding[] {
  const explained = findings.flatMap(({ stops }) => (stops?.is === 'cause' ? [stops.agent] : []));
  return findings.filter(({ stops }) => stops?.is !== 'effect' || !explained.includes(stops.agent));
}

/** Runs all checks at once. One that fails or hangs is a finding, and costs no other. */
export async function examine(place: Place, all = checks, deadline = DEADLINE): Promise<Examination> {
  const scene = new Scene(place);
  const results = await Promise.all(all.map((check) => run(check, scene, deadline)));
  const findings = withoutEffects(results.flatMap(({ findings = [] }) => findings));
  return {
    findings: levels.flatMap((level) => findings.filter((finding) => finding.level === level)),
    passed: results.flatMap(({ passed = [] }) => passed),
    unchecked: results.flatMap(({ unchecked = [] }) => unchecked),
  };
}

function diagnosis({ findings, ...rest }: Examination, repairs: Diagnosis['repairs']): Diagnosis {
  return {
    findings: findings.map(({ check, level, message, fix }) => ({ check, level, message, fix })),
    ...rest,
    repairs,
  };
}

/** After repairs, the findings are what is left. */
export async function diagnose(place: Place, { fix = false, dryRun = false } = {}): Promise<Diagnosis> {
  const before = await examine(place);
  const plans = before.findings.flatMap(({ check, repair }) => (repair ? [{ check, ...repair }] : []));
  if (dryRun) {
    const planned = plans.map(({ check, plan }) => ({ check, message: `Would ${plan}.`, done: false }));
    return diagnosis(before, planned);
  }
  if (!fix || plans.length === 0) return diagnosis(before, []);

  const repairs: Diagnosis['repairs'] = [];
  const failures: Finding[] = [];
  for (const { check, plan, done, order } of plans) {
    const outcome = await attempt(() => orderChats(place.home, order, DEADLINE));
    if (!failed(outcome)) repairs.push({ check, message: done, done: true });
    else {
      const message = `Could not ${plan}: ${outcome.message}`;
      failures.push(error('doctor.fix', message, 'Mend that, and run `wilco doctor --fix` again.'));
      if (outcome.retryable) break;
    }
  }
  const after = await examine(place);
  return diagnosis({ ...after, findings: [...failures, ...after.findings] }, repairs);
}
