import type { RestoreResult } from '../../admin/backup/restore.ts';
import type { RevivedAccess } from '../../admin/backup/revived-access.ts';
import { shortId } from '../../protocol/explain.ts';
import { excerpt, headings, indent, pluralize, table } from './layout.ts';

type AccessType = RevivedAccess['type'];

const MAX_ROWS = 20;

const TYPES: Record<AccessType, { label: string; howToEnd: string }> = {
  key: {
    label: 'key',
    howToEnd:
      'its person runs `wilco key rotate`, or you run `wilco members reset HANDLE` or `wilco members remove HANDLE`',
  },
  recovery_code: { label: 'recovery code', howToEnd: 'run `wilco members reset HANDLE`, which ends all their codes' },
  host: { label: 'host', howToEnd: 'its owner runs `wilco key rotate` on it, or `wilco hosts remove NAME`' },
  agent: { label: 'agent', howToEnd: 'run `wilco agents remove NAME`' },
  outside_agent: { label: 'outside agent', howToEnd: 'run `wilco agents remove NAME`' },
  token: { label: 'token', howToEnd: 'its owner runs `wilco tokens revoke NAME`' },
  webhook: { label: 'webhook', howToEnd: 'its author runs `wilco workflows new-secret NAME`' },
};

const formatDay = (at: number): string => new Date(at).toISOString().slice(0, 10);

function describe({ type, name, id, since }: RevivedAccess): string {
  const { label } = TYPES[type];
  if (name !== null) return `${label} ${excerpt(name, 40)}`;
  return type === 'key' || since === null ? `${label} ${shortId(id)}` : `${label} of ${formatDay(since)}`;
}

function limitRows(rows: string[][], max: number, listFile: string): string[] {
  const more = rows.length - 1 - max;
  return [...table(rows.slice(0, max + 1)), ...(more > 0 ? [`…and ${more} more. All are listed in ${listFile}.`] : [])];
}

/** One for each person. A hosted agent is left out, because its host stands for it. */
function personRows(access: RevivedAccess[], maxItems: number): string[][] {
  const rowOf = (key: RevivedAccess): string[] => {
    const others = access.filter(({ person, type }) => person === key.person && type !== 'key' && type !== 'agent');
    const more = others.length > maxItems ? [`${others.length - maxItems} more`] : [];
    const also = [...others.slice(0, maxItems).map(describe), ...more].join(', ');
    return [key.person, shortId(key.id), key.since === null ? 'joining' : formatDay(key.since), also];
  };
  return [headings('PERSON', 'KEY', 'SINCE', 'ALSO'), ...access.filter(({ type }) => type === 'key').map(rowOf)];
}

function howToEnd(access: RevivedAccess[]): string[] {
  const present = Object.entries(TYPES).filter(([type]) => access.some((it) => it.type === type));
  return table(present.map(([, { label, howToEnd }]) => [`${label}:`, howToEnd]));
}

function endedLines({ access, comparedWith, accessFile }: RestoreResult, max: number): string[] {
  if (comparedWith === null)
    return ['To end one again:', ...indent(howToEnd(access.filter(({ type }) => type !== 'agent')))];
  const ended = access.filter(({ hadEnded }) => hadEnded);
  if (ended.length === 0)
    return [`In ${comparedWith}, none of them was replaced, removed or revoked after the backup.`];
  const rows = [headings('PERSON', 'WORKS AGAIN'), ...ended.map((it) => [it.person, describe(it)])];
  return [
    `In ${comparedWith}, ${ended.length} of them had been replaced, removed or revoked:`,
    ...indent(limitRows(rows, max, accessFile)),
    'End each again:',
    ...indent(howToEnd(ended)),
  ];
}

export function revivedAccessLines(restored: RestoreResult, max = MAX_ROWS): string[] {
  const { access, accessFile } = restored;
  const people = access.filter(({ type }) => type === 'key').length;
  const tokens = access.filter(({ type }) => type === 'token').length;
  return [
    `These keys and tokens work again, even if replaced or revoked since the backup (${pluralize(people, 'person', 'people')}, ${pluralize(tokens, 'token')}):`,
    ...indent(limitRows(personRows(access, max), max, accessFile)),
    ...endedLines(restored, max),
    'A newer key is unknown here. Its person needs a recovery code from before the backup, or a reset link.',
  ];
}

export function lostMachineLines({ machine, keys, access, oldHost }: RestoreResult, hasMetrics: boolean): string[] {
  const hasKey = keys.some(({ type }) => type === 'identity');
  const steps = [
    hasKey
      ? `Run \`wilco key rotate\` right after \`wilco up\`. It replaces your key${keys.some(({ type }) => type === 'host') ? " and this host's" : ''}.`
      : 'If your key was on it, run `wilco key rotate` on a machine that has the key.',
    ...(oldHost && hasKey
      ? [
          `That also locks out its host, ${oldHost}, unless that has connected here. If it has, run \`wilco hosts remove ${oldHost}\`.`,
        ]
      : []),
    'If someone replaced your key first, use your recovery code, or run `wilco members reset HANDLE` on this machine.',
    ...(access.some(({ type }) => type === 'webhook')
      ? ["Run `wilco workflows new-secret --all`, because it knows every webhook's secret."]
      : []),
    ...(hasMetrics ? ['Change `metrics_token` in config.yaml.'] : []),
  ];
  return [`If the old machine (${machine}) is lost or stolen, its keys work here until you do this:`, ...indent(steps)];
}
