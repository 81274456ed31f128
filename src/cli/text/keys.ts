import type { ChangedKey } from '../../admin/account/change-key.ts';
import type { EarlierCodes } from '../../admin/account/recovery.ts';
import { shortId } from '../../protocol/explain.ts';
import type { RemainingAccess, ResetEffects } from '../../protocol/operations/keys.ts';
import { describeResetLosses } from '../../protocol/reset-text.ts';
import { paint } from '../output.ts';
import { indent, pluralize, table } from './layout.ts';

const listed = (names: string[], text: (joined: string) => string): string[] =>
  names.length > 0 ? [text(names.join(', '))] : [];

export const resetEffectLines = (effects: ResetEffects): string[] => [
  `A reset gives ${effects.name} a new key, and keeps their handle, role, channels, DMs and history. When the link is used:`,
  ...indent(describeResetLosses(effects).map((loss) => `- ${loss}`)),
];

function remainingAccessRows(access: RemainingAccess, ownHost: string | undefined): string[][] {
  const { hosts, outsideAgents, notifiers, workflows } = access;
  return [
    ...hosts.map(({ name, pubkey }) => [
      `host ${name}${pubkey === ownHost ? ' (this machine)' : ''}`,
      `wilco hosts remove ${name}`,
    ]),
    ...outsideAgents.map(({ name }) => [`outside agent ${name}`, `wilco agents remove ${name}`]),
    ...(notifiers > 0
      ? [[`${pluralize(notifiers, 'notifier')}, in \`wilco notify list\``, 'wilco notify remove ID']]
      : []),
    ...workflows.flatMap(({ id, name, hasWebhook }) => [
      [`workflow ${name}`, `wilco workflows delete ${shortId(id)}`],
      ...(hasWebhook ? [['its webhook', `wilco workflows new-secret ${shortId(id)}`]] : []),
    ]),
  ];
}

function remainingAccessLines(access: RemainingAccess, ownHost: string | undefined): string[] {
  const rows = remainingAccessRows(access, ownHost).map(([what = '', command = '']) => [what, paint('dim', command)]);
  if (rows.length === 0) return ['Nothing else has access in your name.'];
  const waiting = (all: Array<{ name: string; awaitsConfirmation: boolean }>): string[] =>
    all.flatMap(({ name, awaitsConfirmation }) => (awaitsConfirmation ? [name] : []));
  return [
    'These still have access in your name. Remove any that is lost, or that you did not add:',
    ...indent(table(rows)),
    ...listed(waiting(access.hosts), (all) => `To use your agents again, run \`wilco hosts confirm\` on: ${all}.`),
    ...waiting(access.outsideAgents).map(
      (name) => `To use ${name} again, run \`wilco agents add ${name} --outside --key-file F\`.`,
    ),
  ];
}

export const changedKeyLines = ({ type, remainingAccess }: ChangedKey, ownHost: string | undefined): string[] => [
  'Your other devices are signed out, and your tokens and unused links are revoked. `wilco open` signs a device in.',
  ...(type === 'recover' ? ['The recovery code that you used still works. Any newer one has ended.'] : []),
  ...(remainingAccess ? remainingAccessLines(remainingAccess, ownHost) : []),
];

export function earlierCodeLines({ ended, workUntil }: EarlierCodes): string[] {
  const endedLine = `The code that you gave${ended > 1 ? ', and every newer one,' : ''} has stopped working.`;
  const until = workUntil === null ? undefined : new Date(workUntil).toDateString().slice(4);
  return [
    ...(ended > 0 ? [endedLine] : []),
    ...(until
      ? [
          `An earlier code works until ${until}, and outranks this one, in case a thief made this one.`,
          'To end it now, run `wilco key recovery --recovery-file F` with it.',
        ]
      : []),
  ];
}
