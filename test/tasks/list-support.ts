// Tasks in each state, made with a host that the test drives by hand.
import type { Wilco } from '../../src/client/wilco.ts';
import type { PullRequest } from '../../src/protocol/pull-requests.ts';
import type { ManualHost } from '../support/manual-host.ts';
import { addRevision, branchOf, commitOf } from './manual-revisions.ts';

export type Ending = 'done' | 'failed' | 'review' | 'landed' | 'working';

/** `text` mentions the agent. Without `costUsd`, the cost is unknown. */
export async function makeTask(
  host: ManualHost,
  asker: Wilco,
  text: string,
  ending: Ending,
  { channel = 'general', costUsd = null as number | null, replyTo = undefined as string | undefined } = {},
) {
  await asker.send(channel, text, { replyTo });
  const turn = await host.take();
  const branch = branchOf(turn).id;
  if (ending === 'review' || ending === 'landed') await addRevision(host, turn, `+${text}`);
  if (ending === 'failed') await host.finish(turn, { type: 'refused', detail: 'it is too long', text });
  else if (ending !== 'working') await host.answer(turn, 'Done.', undefined, { tokens: null, costUsd });
  const land = () => host.call('landed', { task: turn.task, branch, commit: commitOf(turn.task), isByCommand: true });
  if (ending === 'landed') await land();
  return { id: turn.task, turn, branch, revision: commitOf(`+${text}`), land };
}

export const OPEN_PULL_REQUEST: PullRequest = {
  state: 'open',
  number: 12,
  url: 'https://github.example/acme/app/pull/12',
  revision: null,
  checks: null,
  review: null,
  hasConflicts: false,
  ignoredComments: 0,
  autoPush: false,
  problem: null,
};
