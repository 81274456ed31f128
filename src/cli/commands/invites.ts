import type { Command } from 'commander';
import { digest } from '../../protocol/event.ts';
import { shortId } from '../../protocol/explain.ts';
import { parseLink } from '../../protocol/links.ts';
import { describeJoined } from '../../protocol/team-text.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { headings, localClock, table } from '../text/layout.ts';

async function list(): Promise<void> {
  const wilco = connect();
  show(await wilco.call('invites.list', {}), (invites) => {
    if (invites.length === 0) return 'There are no open invites. Run `wilco invite` to make one.';
    const clock = localClock(wilco.now());
    const rows = invites.map((invite) => {
      const { id, by, uses, expiresAt } = invite;
      return [shortId(id), by, String(uses ?? 'no limit'), clock.format(expiresAt), describeJoined(invite)];
    });
    return table([headings('ID', 'BY', 'USES LEFT', 'EXPIRES', 'JOINED'), ...rows]);
  });
}

async function revoke(idOrLink: string): Promise<void> {
  const id = idOrLink.includes('://') ? digest(parseLink(idOrLink).code) : idOrLink;
  show(await connect().call('invites.revoke', { id }), (invite) => [
    `Revoked the invite ${shortId(invite.id)}, made by ${invite.by}.`,
    ...(invite.joined.length > 0 ? [`Those who joined by it keep their access: ${describeJoined(invite)}.`] : []),
  ]);
}

export function register(program: Command): void {
  const invites = define(program, 'invites', 'list and revoke invites', 'invites list', 'invites revoke 3fa2b1c4');
  define(invites, 'list', 'show the invites that still work', 'invites list').action(list);
  define(invites, 'revoke <id>', 'revoke an invite, given its id or its link', 'invites revoke 3fa2b1c4').action(
    revoke,
  );
}
