import type { Command } from 'commander';
import type { HuddleView } from '../../protocol/operations/huddles.ts';
import { formatSpan } from '../../protocol/time.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { openSession } from '../session.ts';
import { table } from '../text/layout.ts';

async function list(channel: string | undefined): Promise<void> {
  const { wilco } = openSession();
  const row = ({ channelName, members, startedAt }: HuddleView): string[] => [
    channelName.replace(/^(?!@)/, '#'),
    `for ${formatSpan(wilco.now() - startedAt)}`,
    members.join(', ') || 'nobody yet',
  ];
  show(await wilco.call('huddles.list', { channel }), (all) =>
    all.length > 0
      ? table(all.map(row))
      : 'There are no active huddles. To start one, run `wilco open` and use the web app.',
  );
}

export function register(program: Command): void {
  define(program, 'huddles [channel]', 'list the active huddles, and who is in them', 'huddles').action(list);
}
