import type { Command } from 'commander';
import { decide } from '../../client/control.ts';
import { exactly } from '../../protocol/control.ts';
import { shortId } from '../../protocol/explain.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { approvalLines } from '../text/approvals.ts';
import { localClock } from '../text/layout.ts';

async function list(): Promise<void> {
  const wilco = connect();
  const waiting = await wilco.call('approvals.list', {});
  show(waiting, () =>
    waiting.length > 0 ? approvalLines(waiting, localClock(wilco.now())) : 'No request waits for you.',
  );
}

const settle =
  (action: 'approve' | 'deny') =>
  async (id: string, { always = false }: { always?: boolean }): Promise<void> => {
    const request = await decide(connect(), id, action, always);
    const done = `${action === 'approve' ? 'Approved' : 'Denied'} ${shortId(request.id)} for ${request.agent}: ${exactly(request.command)}`;
    show(request, () => [done, ...(always ? [`${request.agent} may run exactly this from now on.`] : [])]);
  };

export function register(program: Command): void {
  define(program, 'approvals', 'show what my agents ask permission for', 'approvals').action(list);
  define(program, 'approve <id>', 'let an agent do what it asked', 'approve 3fa2b1c4', 'approve 3fa2b1c4 --always')
    .option('--always', 'allow this agent this exact command from now on')
    .action(settle('approve'));
  define(program, 'deny <id>', 'refuse a request; the turn goes on', 'deny 3fa2b1c4').action(settle('deny'));
}
