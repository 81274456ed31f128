import type { Command } from 'commander';
import { decideApproval } from '../../client/control.ts';
import { escapeControlCharacters } from '../../protocol/control.ts';
import { shortId } from '../../protocol/explain.ts';
import { verbOfRule } from '../../protocol/rules.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { approvalLines, formatRule } from '../text/approvals.ts';
import { localClock } from '../text/layout.ts';

async function list(): Promise<void> {
  const wilco = connect();
  const waiting = await wilco.call('approvals.list', {});
  show(waiting, () =>
    waiting.length > 0 ? approvalLines(waiting, localClock(wilco.now())) : 'No requests are waiting for your approval.',
  );
}

const decisionHandler =
  (action: 'approve' | 'deny') =>
  async (id: string, { always = false }: { always?: boolean }): Promise<void> => {
    const request = await decideApproval(connect(), id, action, always);
    const shown = escapeControlCharacters(request.command);
    const until = action === 'approve' && !always ? ', until this turn ends' : '';
    const what = request.kind === 'network' ? `connections to ${shown}${until}` : shown;
    const summary = `${action === 'approve' ? 'Approved' : 'Denied'} ${shortId(request.id)} for ${request.agent}: ${what}`;
    show(request, () => [
      summary,
      ...(always ? [`From now on ${request.agent} may ${verbOfRule(request.rule)} ${formatRule(request.rule)}`] : []),
    ]);
  };

export function register(program: Command): void {
  define(program, 'approvals', "show your agents' requests for approval", 'approvals').action(list);
  define(program, 'approve <id>', "approve an agent's request", 'approve 3fa2b1c4', 'approve 3fa2b1c4 --always')
    .option('--always', 'also save the rule that `wilco approvals` shows for this request')
    .action(decisionHandler('approve'));
  define(program, 'deny <id>', "deny an agent's request; its turn continues", 'deny 3fa2b1c4').action(
    decisionHandler('deny'),
  );
}
