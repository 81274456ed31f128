import type { Command } from 'commander';
import { dryRunRetention } from '../../client/retention.ts';
import type { Wilco } from '../../client/wilco.ts';
import {
  type Ages,
  ageSchema,
  type DryRun,
  deletesMore,
  isRetentionOn,
  KEEP_FOR_EVER,
  type RetentionView,
  retentionKinds,
  retentionLimits,
  withAges,
} from '../../protocol/retention.ts';
import {
  describeAge,
  describeDeleted,
  describeKept,
  describeSpace,
  PAUSE_TEXT,
  WHAT_IS_DELETED,
} from '../../protocol/retention-text.ts';
import { formatSpan } from '../../protocol/time.ts';
import { confirm, isInteractive } from '../confirm.ts';
import { define } from '../help.ts';
import { optionParser, userError } from '../input.ts';
import { isJson, note, show, showProgress } from '../output.ts';
import { connect } from '../session.ts';
import { headings, indent, table } from '../text/layout.ts';

/** `forever` stands for null, which Commander would turn into an empty text. */
type AgeOptions = Partial<Record<keyof Ages, number | 'forever'>>;
type SetOptions = AgeOptions & { yes?: boolean };

/** Only days are taken, because `6m` would be read as minutes by every other command, and meant as months. */
function parseAge(text: string): number | 'forever' {
  if (text === 'forever') return text;
  const days = ageSchema.safeParse(Number(/^(\d+)d$/.exec(text)?.[1])).data;
  if (days) return days;
  const { minDays, maxDays } = retentionLimits;
  throw userError(`"${text}" is not an age. Give days, from ${minDays}d to ${maxDays}d, or "forever".`);
}

const changesIn = (options: AgeOptions): Partial<Ages> =>
  Object.fromEntries(
    retentionKinds.flatMap((kind) =>
      options[kind] ? [[kind, options[kind] === 'forever' ? null : options[kind]]] : [],
    ),
  );

const agesTable = (days: Ages): string[] =>
  table([
    headings('KIND', 'KEPT', 'WHAT IS DELETED'),
    ...retentionKinds.map((kind) => [kind, describeAge(days, kind), WHAT_IS_DELETED[kind]]),
  ]);

function renderStatus({ days, paused, isRunning, lastRun, database }: RetentionView, now: number): string[] {
  const space = database ? [describeSpace(database)] : [];
  if (!isRetentionOn(days)) return ['Retention is off, so everything is kept for ever.', ...space];
  const lines = [...agesTable(days), '', 'Open work and changes that have not landed are always kept.'];
  if (paused) lines.push(`${PAUSE_TEXT[paused]} An admin can run \`wilco retention resume\`.`);
  if (isRunning) lines.push('It is running now.');
  if (lastRun) {
    const deleted = describeDeleted(lastRun.deleted).join('; ') || 'nothing';
    lines.push(`It last ran ${formatSpan(now - lastRun.at)} ago, and deleted ${deleted}.`);
  }
  return [...lines, ...space];
}

function renderDryRun(result: DryRun): string[] {
  const [deleted, kept] = [describeDeleted(result.deleted), describeKept(result)];
  const today = `By the relay's clock it is ${new Date(result.at).toISOString().slice(0, 10)}.`;
  return [
    ...agesTable(result.days),
    '',
    `${today} ${deleted.length > 0 ? 'This would delete:' : 'This would delete nothing now.'}`,
    ...indent(deleted),
    ...(kept.length > 0 ? ['It would keep, although they are old enough:', ...indent(kept)] : []),
  ];
}

/** Shows the dry run, and throws unless the person agrees. */
async function confirmDeleting(wilco: Wilco, changes: Partial<Ages>): Promise<void> {
  const result = await dryRunRetention(wilco, changes);
  if (!isJson()) showProgress(result, renderDryRun);
  if (!isInteractive()) throw userError('Nothing was changed. What retention deletes is gone for good, so add --yes.');
  if (!(await confirm('What is deleted is gone for good. Go ahead?'))) throw userError('Nothing was changed.');
}

async function status(): Promise<void> {
  const wilco = connect();
  show(await wilco.call('retention.get', {}), (view) => renderStatus(view, wilco.now()));
}

async function dryRun(options: AgeOptions): Promise<void> {
  const result = await dryRunRetention(connect(), changesIn(options));
  show(result, renderDryRun);
  const hint = isRetentionOn(result.days) ? '' : ' To try an age, give one, as in `--messages 365d`.';
  if (!isJson()) note(`Nothing was changed.${hint}`);
}

async function change(changes: Partial<Ages>, yes = false): Promise<void> {
  const wilco = connect();
  const { days } = await wilco.call('retention.get', {});
  if (!yes && deletesMore(days, withAges(days, changes))) await confirmDeleting(wilco, changes);
  show(await wilco.call('retention.set', { days: changes }), (view) => renderStatus(view, wilco.now()));
}

function set(options: SetOptions): Promise<void> {
  const changes = changesIn(options);
  if (Object.keys(changes).length > 0) return change(changes, options.yes);
  throw userError('Give an age for --messages, --files, --steps or --patches, as in `--files 90d`.');
}

async function resume({ yes = false }): Promise<void> {
  const wilco = connect();
  if (!yes && (await wilco.call('retention.get', {})).paused) await confirmDeleting(wilco, {});
  show(await wilco.call('retention.resume', {}), (view) => renderStatus(view, wilco.now()));
}

function withAgeOptions(command: Command): Command {
  for (const kind of retentionKinds)
    command.option(
      `--${kind} <age>`,
      `keep ${kind} for this long, such as 90d or forever`,
      optionParser(`--${kind}`, parseAge),
    );
  return command;
}

export function register(program: Command): void {
  const trial = 'retention dry-run --messages 365d --files 90d';
  const example = 'retention set --messages 365d --files 90d';
  const retention = define(
    program,
    'retention',
    'delete old messages, files, steps and patches',
    'retention',
    trial,
    example,
  );
  define(retention, 'status', 'show for how long each kind is kept', 'retention status').action(status);
  const dryRunHelp = 'count what the present ages, or others, would delete and keep';
  withAgeOptions(define(retention, 'dry-run', dryRunHelp, 'retention dry-run', trial)).action(dryRun);
  withAgeOptions(define(retention, 'set', 'change the ages, after showing a dry run', example))
    .option('--yes', 'do not ask for confirmation')
    .action(set);
  define(retention, 'off', 'keep everything for ever', 'retention off').action(() => change(KEEP_FOR_EVER));
  define(retention, 'resume', 'go on after a jump of the clock or a restore', 'retention resume')
    .option('--yes', 'do not ask for confirmation')
    .action(resume);
}
