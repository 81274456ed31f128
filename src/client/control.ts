// Commands for agents and their hosts.

import type { ApprovalView } from '../protocol/approvals.ts';
import {
  type Action,
  answerTemplate,
  commandTemplate,
  consentTemplate,
  decisionTemplate,
  escapeControlCharacters,
} from '../protocol/control.ts';
import type { DeliveryView } from '../protocol/delivery.ts';
import { withDisplayNames } from '../protocol/display-names.ts';
import { WilcoError } from '../protocol/errors.ts';
import { digest, type Template } from '../protocol/event.ts';
import { shortId } from '../protocol/explain.ts';
import type { Output } from '../protocol/operations/index.ts';
import { findProblemWithAnswer } from '../protocol/question-answers.ts';
import type { QuestionAnswer, QuestionView } from '../protocol/questions.ts';
import { MINUTE, SECOND } from '../protocol/time.ts';
import type { Wilco } from './wilco.ts';

/** Long enough for a host to install and start a runtime. If the host goes offline, the command fails sooner. */
const COMMAND_TIMEOUT_MS = 15 * MINUTE;

async function publishAndWait(
  wilco: Wilco,
  template: Template,
  timeoutMs = COMMAND_TIMEOUT_MS,
): Promise<string | null> {
  const { id } = await wilco.publish(template);
  const deadline = performance.now() + timeoutMs;
  for (let pause = 20; performance.now() < deadline; pause = Math.min(2 * pause, SECOND / 2)) {
    const { state, error, result } = await wilco.call('commands.get', { id });
    if (state === 'done') return result;
    if (state === 'failed') throw new WilcoError('error', error ?? 'The host could not run the command.');
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  throw new WilcoError(
    'network_error',
    'The host has not finished the command yet. Run `wilco agents status` to check on it.',
  );
}

/** Sends a signed command to an agent or a host, and resolves with the host's reply once the command is done. */
export const sendCommand = (
  wilco: Wilco,
  target: string,
  action: Action,
  content?: string,
  timeoutMs?: number,
): Promise<string | null> => publishAndWait(wilco, commandTemplate(target, action, content), timeoutMs);

/**
 * Approves or denies a request. Pass the request that the owner was shown, so that they sign exactly that, or its id.
 */
export async function decideApproval(
  wilco: Wilco,
  shown: ApprovalView | string,
  action: 'approve' | 'deny',
  always = false,
): Promise<ApprovalView> {
  const request = typeof shown === 'string' ? await wilco.call('approvals.get', { id: shown }) : shown;
  const { pubkey } = await wilco.call('agents.get', { name: request.agent });
  await publishAndWait(wilco, decisionTemplate(pubkey, action, request, always));
  return request;
}

/** Answers a runtime's question, as it was shown, and resolves once the runtime has the answer. Null skips it. */
export async function answerQuestion(wilco: Wilco, shown: QuestionView, answer: QuestionAnswer | null): Promise<void> {
  const problem = findProblemWithAnswer(shown, answer);
  if (problem) throw new WilcoError('user_error', `The answer was not sent: ${problem}.`);
  const { pubkey } = await wilco.call('agents.get', { name: shown.agent });
  await publishAndWait(wilco, answerTemplate(pubkey, shown, answer));
}

const isHeldByRuntime = ({ state, reason }: DeliveryView): boolean =>
  state === 'held' && (reason === 'crashed' || reason === 'login' || reason === 'quota');

/**
 * The text that the owner consents to. `shown` is the digest of the text that was on their screen. Without it, only a
 * message that was never edited is certain to be the one that they read.
 */
async function findShownText(wilco: Wilco, ask: DeliveryView, shown: string | undefined): Promise<string> {
  const { text, edited } = await wilco.call('messages.get', { id: ask.message });
  if (shown === undefined ? !edited : shown === digest(text)) return text;
  const fix = `To run that, use Needs you, or run \`wilco retry ${shortId(ask.id)} --shown ${digest(text)}\`.`;
  const quoted = escapeControlCharacters(text).replace(/^/gm, '> ');
  throw new WilcoError(
    'conflict',
    `${ask.from} has edited the message, so it was not run. It now says:\n${quoted}\n${fix}`,
  );
}

/**
 * Reopens a delivery that ended badly, or hands the ask to another agent. For the agent's owner it also does two things
 * that need their signature: it lets a declined ask run once, and makes a held runtime try again now.
 */
export async function retry(
  wilco: Wilco,
  id: string,
  { to, shown }: { to?: string; shown?: string } = {},
): Promise<Output<'retry'>> {
  if (to !== undefined) return wilco.call('retry', { id, to });
  const [{ me }, { deliveries }] = await Promise.all([wilco.call('me', {}), wilco.call('deliveries', { id })]);
  const keyOf = async (delivery: DeliveryView): Promise<string> =>
    (await wilco.call('agents.get', { name: withDisplayNames(delivery).to })).pubkey;
  const own = deliveries.filter(({ circumstances }) => circumstances.owner === me.name);

  for (const held of own.filter(isHeldByRuntime)) await sendCommand(wilco, await keyOf(held), 'start');
  const declined = own.filter(({ state, reason }) => state === 'declined' && reason === 'not_allowed');
  const consents = await Promise.all(
    declined.map(async (ask) =>
      wilco.sign(consentTemplate(await keyOf(ask), ask.id, await findShownText(wilco, ask, shown))),
    ),
  );
  // The restarted runtime may already have answered, which leaves nothing to retry.
  const allStarted = deliveries.length > 0 && own.filter(isHeldByRuntime).length === deliveries.length;
  return allStarted ? wilco.call('deliveries', { id }) : wilco.call('retry', { id, consents });
}
