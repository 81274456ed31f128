import type { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { type Inspection, inspectDatabase } from '../../../store/inspect.ts';
import { isFirstRun } from '../../first-run.ts';
import { attempt, failed } from '../attempt.ts';
import { type Check, error, type Finding, warning } from '../check.ts';
import { PATIENCE } from '../scene.ts';
import { MOST_SKEW, SET_CLOCK, skewInWords } from './clock.ts';

export interface DatabaseFacts {
  workspace: string;
  /** Null if no relay has written to it. */
  found: Inspection | null | WilcoError;
  /** A path, or "PostgreSQL". A URL may hold a password. */
  where: string;
  /** A relay that answers has a database, even if this shell's settings name another. */
  isServed: boolean;
  reserve: number;
}

const MIB = 1024 * 1024;
/** Above the reserve. */
const LEAST_ROOM = 100 * MIB;
const SETTING = '`database` in config.yaml, or WILCO_DATABASE';

function judge({ workspace, found, where, isServed, reserve }: DatabaseFacts): Finding[] {
  if (failed(found)) {
    const fix = `Start or restore it, or correct ${SETTING}. Then run \`wilco up --detach\`.`;
    return [error('database.unreadable', `The database (${where}) cannot be read: ${found.message}`, fix)];
  }
  if (found === null) {
    const message = `The database (${where}) is missing or empty, so a relay started from this shell would begin an empty workspace.`;
    const fix = `Put it back, or correct ${SETTING}, before the next \`wilco up\`.`;
    return [(isServed ? warning : error)('database.missing', message, fix)];
  }
  const findings: Finding[] = [];
  const { ahead, freeBytes } = found;
  if (found.workspace !== workspace) {
    const message = `The database (${where}) belongs to another workspace (${shortId(found.workspace)}).`;
    findings.push(error('database.foreign', message, `Correct ${SETTING}. Then run \`wilco up --detach\`.`));
  }
  if (found.isNewer) {
    const message = `The database (${where}) was written by a newer Wilco, so this one cannot open it.`;
    findings.push(error('database.newer', message, 'Upgrade Wilco. `wilco --version` shows which one this is.'));
  }
  if (freeBytes !== null && freeBytes < reserve + LEAST_ROOM) {
    const message = `The disk of ${where} has ${Math.floor(freeBytes / MIB)} MiB free. Below its \`reserve\` of ${Math.floor(reserve / MIB)} MiB, new messages are refused.`;
    findings.push(warning('database.disk', message, 'Make room on it. `df -h` shows the disks.'));
  }
  if (Math.abs(ahead) > MOST_SKEW) {
    const message = `The database's clock, which deadlines go by, is ${skewInWords(ahead)} this machine's.`;
    findings.push(warning('clock.skew', message, SET_CLOCK));
  }
  return findings;
}

export const database: Check<DatabaseFacts> = {
  name: 'database',
  async gather(scene) {
    const workspace = await scene.workspace();
    if (!workspace?.relay || isFirstRun(scene.home)) return null;
    const { database: setting, reserve } = await scene.settings();
    return {
      workspace: workspace.pubkey,
      found: await attempt(() => inspectDatabase(setting, PATIENCE)),
      where: setting.includes('://') ? 'PostgreSQL' : setting,
      reserve,
      isServed: (await scene.pidOf('relay')) !== null,
    };
  },
  judge,
  summary: ({ where }) => where,
};
