// The `wilco doctor` command. For the agent named `doctor`, see ../report.ts.
import { setTimeout as sleep } from 'node:timers/promises';
import { sendChatCommand } from '../../home/host-link.ts';
import { messageOf } from '../../protocol/errors.ts';
import { formatSpan } from '../../protocol/time.ts';
import type { Installation } from '../setup/inspect.ts';
import { type Check, CheckSkipped, error, type Finding, severities } from './check.ts';
import { checks } from './checks/index.ts';
import { CheckContext, REQUEST_TIMEOUT_MS } from './context.ts';
import { isError, tryCatch } from './try-catch.ts';

interface CheckResults {
  /** Most severe first. */
  findings: Finding[];
  passed: Array<{ check: string; message: string }>;
  unchecked: Array<{ check: string; message: string }>;
}

export interface Diagnosis extends CheckResults {
  findings: Array<Pick<Finding, 'check' | 'level' | 'message' | 'fix'>>;
  /** What `--fix` did, or with `--dry-run` would do. */
  repairs: Array<{ check: string; message: string; done: boolean }>;
}

/** The time limit for an entire check or repair. Each step within it has a shorter limit. */
const CHECK_TIMEOUT_MS = 4 * REQUEST_TIMEOUT_MS;

async function rejectAfter(ms: number): Promise<never> {
  await sleep(ms, undefined, { ref: false });
  throw new Error(`it took more than ${formatSpan(ms)}`);
}

async function runCheck<Data>(
  check: Check<Data>,
  context: CheckContext,
  timeoutMs: number,
): Promise<Partial<CheckResults>> {
  const { name } = check;
  try {
    const data = await Promise.race([check.gather(context), rejectAfter(timeoutMs)]);
    if (data === null) return {};
    const findings = check.evaluate(data);
    const message = findings.every(({ level }) => level === 'info') && check.summary?.(data);
    return { findings, passed: message ? [{ check: name, message }] : [] };
  } catch (thrown) {
    if (thrown instanceof CheckSkipped) return { unchecked: [{ check: name, message: thrown.message }] };
    const message = `The ${name} check could not finish: ${messageOf(thrown)}`;
    return { findings: [error('doctor.check', message, 'Fix that, and run `wilco doctor` again.')] };
  }
}

function withoutEffects(findings: Finding[]): Finding[] {
  const explained = findings.flatMap(({ stops }) => (stops?.role === 'cause' ? stops.agents : []));
  return findings.filter(
    ({ stops }) => stops?.role !== 'effect' || !stops.agents.every((it) => explained.includes(it)),
  );
}

/** Runs all checks in parallel. A check that throws or hangs becomes a finding, and does not affect the others. */
export async function runChecks(
  installation: Installation,
  all = checks,
  timeoutMs = CHECK_TIMEOUT_MS,
): Promise<CheckResults> {
  const context = new CheckContext(installation);
  const results = await Promise.all(all.map((check) => runCheck(check, context, timeoutMs)));
  const findings = withoutEffects(results.flatMap(({ findings = [] }) => findings));
  return {
    findings: severities.flatMap((level) => findings.filter((finding) => finding.level === level)),
    passed: results.flatMap(({ passed = [] }) => passed),
    unchecked: results.flatMap(({ unchecked = [] }) => unchecked),
  };
}

function toDiagnosis({ findings, ...rest }: CheckResults, repairs: Diagnosis['repairs']): Diagnosis {
  return {
    findings: findings.map(({ check, level, message, fix }) => ({ check, level, message, fix })),
    ...rest,
    repairs,
  };
}

/** Runs the checks and, with `fix`, the repairs. After repairs, the findings list only the remaining problems. */
export async function diagnose(installation: Installation, { fix = false, dryRun = false } = {}): Promise<Diagnosis> {
  const before = await runChecks(installation);
  const plans = before.findings.flatMap(({ check, repair }) => (repair ? [{ check, ...repair }] : []));
  if (dryRun) {
    const planned = plans.map(({ check, plan }) => ({ check, message: `Would ${plan}.`, done: false }));
    return toDiagnosis(before, planned);
  }
  if (!fix || plans.length === 0) return toDiagnosis(before, []);

  const repairs: Diagnosis['repairs'] = [];
  const failures: Finding[] = [];
  for (const { check, plan, done, command } of plans) {
    const result = await tryCatch(() => sendChatCommand(installation.home, command, CHECK_TIMEOUT_MS));
    if (!isError(result)) repairs.push({ check, message: done, done: true });
    else {
      const message = `Could not ${plan}: ${result.message}`;
      failures.push(error('doctor.fix', message, 'Fix that, and run `wilco doctor --fix` again.'));
      if (result.retryable) break;
    }
  }
  const after = await runChecks(installation);
  return toDiagnosis({ ...after, findings: [...failures, ...after.findings] }, repairs);
}
