import type { Command } from 'commander';
import type { Belongings } from '../../protocol/operations/members.ts';
import { describeRemoval, listBelongings } from '../../protocol/team-text.ts';
import * as templates from '../../protocol/templates.ts';
import { confirm, isInteractive } from '../confirm.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { paint, show, showProgress } from '../output.ts';
import { connect } from '../session.ts';
import { excerpt, indent, table } from '../text/layout.ts';

function belongingsTable(belongings: Belongings): string[] {
  const rows = listBelongings(belongings).flatMap(([label, items]) =>
    items.map((item, index) => [index === 0 ? paint('dim', label) : '', excerpt(item)]),
  );
  return indent(table(rows));
}

async function remove(handle: string, { yes = false }): Promise<void> {
  const wilco = connect();
  const member = await wilco.call('members.get', { name: handle });
  const belongings = await wilco.call('members.belongings', { name: member.pubkey });
  const shouldAsk = !yes && isInteractive();
  if (shouldAsk) {
    showProgress(belongings, (all) => [describeRemoval(member.name, all), ...belongingsTable(all)]);
    if (!(await confirm(`Remove ${member.name}?`))) throw userError('Nothing was changed.');
  }
  await wilco.publish(templates.removeFromRelay(member.pubkey));
  show({ ...member, belongings }, ({ name, belongings: all }) => {
    const lines = shouldAsk ? [] : belongingsTable(all);
    return [lines.length > 0 ? `Removed ${name}. These went with them:` : `Removed ${name}.`, ...lines];
  });
}

export function registerMemberRemoval(members: Command): void {
  const description = 'remove a person, with their agents, hosts, workflows, tokens, invites and unlanded tasks';
  define(members, 'remove <handle>', description, 'members remove bo')
    .option('--yes', 'do not ask for confirmation')
    .action(remove);
}
