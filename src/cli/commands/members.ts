import { type Command, Option } from 'commander';
import { shortId } from '../../protocol/explain.ts';
import type { MemberView } from '../../protocol/shapes.ts';
import { DAY, formatSpan, MINUTE, parseDuration } from '../../protocol/time.ts';
import { define } from '../help.ts';
import { integerParser, optionParser, userError } from '../input.ts';
import { isJson, note, paint, show, warn } from '../output.ts';
import { connect } from '../session.ts';
import { paintStatus } from '../text/agents.ts';
import { localClock, pluralize, table } from '../text/layout.ts';
import { registerMemberAdmin } from './members-admin.ts';
import { registerMemberRemoval } from './members-remove.ts';
import { registerMemberReset } from './members-reset.ts';

function memberRow({ name, status, type, owner, role, archived, ...chat }: MemberView): string[] {
  const { session, autonomy, rooms = [], lastSeen } = chat;
  const row = [name, archived ? 'archived' : paintStatus(status)];
  if (session === undefined) return [...row, type === 'agent' ? `${owner}'s agent` : (role ?? type)];
  const seen = lastSeen ? `seen ${formatSpan(Date.now() - lastSeen)} ago` : '';
  return [...row, `${owner}'s chat`, paint('dim', session), `autonomy ${autonomy}`, seen, rooms.join(', ')];
}

const showMembers = (members: MemberView[]): void => show(members, (all) => table(all.map(memberRow)));

async function who(): Promise<void> {
  showMembers(await connect().call('who', {}));
}

async function list(): Promise<void> {
  showMembers((await connect().call('who', {})).filter(({ type }) => type === 'person'));
}

function parseInviteLifetime(text: string): number {
  const ms = parseDuration(text);
  if (ms < MINUTE || ms > 30 * DAY) throw userError('an invite must last between 1m and 30d.');
  return ms;
}

async function invite({ expires, uses = 1, host }: { expires?: number; uses?: number; host?: boolean }): Promise<void> {
  const wilco = connect();
  const created = host ? undefined : await wilco.call('links.invite', { ttlMs: expires, uses });
  const link = created ?? (await wilco.call('links.pair', {}));
  show(link, ({ url }) => url);
  if (isJson()) return;
  const until = localClock(wilco.now()).format(link.expiresAt);
  note(
    host
      ? `This link pairs one host, and expires at ${until}. On the other machine, run \`wilco hosts pair LINK\`.`
      : `This link admits ${pluralize(uses, 'person', 'people')}, and expires at ${until}. To join, they run \`wilco login LINK --name HANDLE\`.`,
  );
  if (created)
    note(`Its id is ${shortId(created.id)}. To revoke it, run \`wilco invites revoke ${shortId(created.id)}\`.`);
  warn(...link.warnings);
}

export function register(program: Command): void {
  define(program, 'who', 'show every person and agent, and their status', 'who').action(who);
  const members = define(
    program,
    'members',
    'list, remove and promote people, and reset their keys',
    'members list',
    'members remove bo',
  );
  define(members, 'list', 'show the people and their roles', 'members list').action(list);
  registerMemberRemoval(members);
  registerMemberAdmin(members);
  registerMemberReset(members);
  define(
    program,
    'invite',
    'print a link that invites someone to the workspace',
    'invite',
    'invite --uses 5 --expires 1d',
  )
    .option(
      '--expires <time>',
      'how long the link is valid (default: 3d)',
      optionParser('--expires', parseInviteLifetime),
    )
    .option('--uses <n>', 'how many people can use the link (default: 1)', integerParser('--uses', 1, 10_000))
    .addOption(
      new Option('--host', 'print a link that pairs another machine as your host instead').conflicts([
        'expires',
        'uses',
      ]),
    )
    .action(invite);
}
