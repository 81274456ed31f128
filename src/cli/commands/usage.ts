import { type Command, Option } from 'commander';
import { limits } from '../../protocol/limits.ts';
import { localTimeZone, startOfLastDays, type UsageGroup, usageGroups } from '../../protocol/usage.ts';
import { define } from '../help.ts';
import { integerParser, optionParser, parsePastTime } from '../input.ts';
import { note, show } from '../output.ts';
import { connect } from '../session.ts';
import { usageReport } from '../text/usage.ts';

const DEFAULT_DAYS = 30;
const DEFAULT_LIMIT = 100;

interface UsageOptions {
  by: UsageGroup;
  since?: number;
  limit?: number;
}

async function showUsage({ by, limit = DEFAULT_LIMIT, ...options }: UsageOptions): Promise<void> {
  const now = Date.now();
  const since = options.since ?? startOfLastDays(DEFAULT_DAYS, now);
  const rows = await connect().call('usage', { by, since, limit, timeZone: localTimeZone(now) });
  const isComplete = rows.length < limit;
  show(rows, (safe) => usageReport(safe, { by, since, isComplete }));
  if (!isComplete) note('There may be more rows. To see them, raise --limit.');
}

export function register(program: Command): void {
  define(
    program,
    'usage',
    'show the turns, tokens and cost of your agents and your asks',
    'usage',
    'usage --since 12h --by task',
    'usage --since 2026-03-01 --by day',
  )
    .option(
      '--since <time>',
      `count from this time, such as 12h or 2026-03-01 (default: the last ${DEFAULT_DAYS} days)`,
      optionParser('--since', (text) => parsePastTime(text, Date.now())),
    )
    .addOption(new Option('--by <group>', 'what each row is').choices(usageGroups).default('agent'))
    .option(
      '--limit <n>',
      `how many rows to show (default: ${DEFAULT_LIMIT})`,
      integerParser('--limit', 1, limits.eventsPerFilter),
    )
    .action(showUsage);
}
