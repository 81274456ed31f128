import type { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { type Inspection, inspectDatabase } from '../../../store/inspect.ts';
import { isFirstRun } from '../../first-run.ts';
import { type Check, error, type Finding, warning } from '../check.ts';
import { REQUEST_TIMEOUT_MS } from '../context.ts';
import { isError, tryCatch } from '../try-catch.ts';
import { CLOCK_FIX, formatSkew, MAX_SKEW_MS } from './clock.ts';

export interface DatabaseData {
  workspace: string;
  /** Null if no relay has written to the database. */
  found: Inspection | null | WilcoError;
  /** A path, or "PostgreSQL". Never the URL, which may contain a password. */
  where: string;
  /** Whether a relay is running. If so it has a database, even if this shell's settings point to a different one. */
  isServed: boolean;
  reserve: number;
}

const MIB = 1024 * 1024;
/** Warn when less than this is free above the reserve. */
const MIN_FREE_BYTES = 100 * MIB;
const SETTING = '`database` in config.yaml, or WILCO_DATABASE';

function evaluate({ workspace, found, where, isServed, reserve }: DatabaseData): Finding[] {
  if (isError(found)) {
    const fix = `Start or restore it, or correct ${SETTING}. Then run \`wilco up --detach\`.`;
    return [error('database.unreadable', `The database (${where}) cannot be read: ${found.message}`, fix)];
  }
  if (found === null) {
    const message = `The database (${where}) is missing or empty, so a relay started from this shell would start with an empty workspace.`;
    const fix = `Restore it, or correct ${SETTING}, before you run \`wilco up\` again.`;
    return [(isServed ? warning : error)('database.missing', message, fix)];
  }
  const findings: Finding[] = [];
  const { ahead, freeBytes } = found;
  if (found.workspace !== workspace) {
    const message = `The database (${where}) belongs to another workspace (${shortId(found.workspace)}).`;
    findings.push(error('database.foreign', message, `Correct ${SETTING}. Then run \`wilco up --detach\`.`));
  }
  if (found.isNewer) {
    const message = `The database (${where}) was written by a newer Wilco, so this version cannot open it.`;
    findings.push(
      error('database.newer', message, 'Upgrade Wilco. Run `wilco --version` to see which version you have.'),
    );
  }
  if (freeBytes !== null && freeBytes < reserve + MIN_FREE_BYTES) {
    const message = `The disk that holds ${where} has ${Math.floor(freeBytes / MIB)} MiB free. New messages are refused once that falls below the \`reserve\` of ${Math.floor(reserve / MIB)} MiB.`;
    findings.push(warning('database.disk', message, 'Free up space on that disk. Run `df -h` to see disk usage.'));
  }
  if (Math.abs(ahead) > MAX_SKEW_MS) {
    const message = `The database's clock, which is used for deadlines, is ${formatSkew(ahead)} this machine's.`;
    findings.push(warning('clock.skew', message, CLOCK_FIX));
  }
  return findings;
}

export const databaseCheck: Check<DatabaseData> = {
  name: 'database',
  async gather(context) {
    const workspace = await context.workspace();
    if (!workspace?.relay || isFirstRun(context.home)) return null;
    const { database: setting, reserve } = await context.settings();
    return {
      workspace: workspace.pubkey,
      found: await tryCatch(() => inspectDatabase(setting, REQUEST_TIMEOUT_MS)),
      where: setting.includes('://') ? 'PostgreSQL' : setting,
      reserve,
      isServed: (await context.pidOf('relay')) !== null,
    };
  },
  evaluate,
  summary: ({ where }) => where,
};
