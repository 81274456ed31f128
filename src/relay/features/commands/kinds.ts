// Control commands. The relay itself enforces those that need no host, such as `stop`.
import { waitingApprovals } from '../../../ledger/delivery.ts';
import { throttleCommand } from '../../../policy/control.ts';
import type { OwnerVerdict } from '../../../protocol/approvals.ts';
import { type Action, actionSchema, hostActions, readDecision, requestIdOf } from '../../../protocol/control.ts';
import { type Agent, type Host, isChat } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { digest, type NostrEvent } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { HOUR } from '../../../protocol/time.ts';
import type { Command } from '../../../store/records.ts';
import { type KindHandlers, pubkeyOf, readChoiceTag } from '../../core/handler.ts';
import type { Transaction } from '../../core/transaction.ts';
import { findAnsweredQuestion, recordAnswer } from '../questions/answers.ts';
import { forgetDecision, saveDecision } from '../tasks/decisions.ts';
import { applyDiscard } from '../tasks/outcomes.ts';
import { explainNoHost, hasLiveHost, hostsOf } from './reachability.ts';

export function setStopped(tx: Transaction, agent: Agent, stopped: boolean): void {
  if (stopped === agent.stopped) return;
  tx.putIdentity({ ...agent, stopped });
  tx.ledger.markForReview(agent.pubkey);
  for (const host of agent.hosts) tx.hintHost(host);
}

function enforceThrottle(tx: Transaction, agent: string, action: Action): void {
  const id = `${agent}:${action}`;
  const uses = throttleCommand(action, tx.data.throttles.get(id)?.uses ?? [], tx.now);
  if (uses instanceof Refusal) throw uses;
  tx.data.throttles.put({ id, uses });
}

function recordDecision(tx: Transaction, agent: string, event: NostrEvent, verdict: OwnerVerdict): void {
  const { request, shown, always } = readDecision(event);
  const waiting = tx.ledger.store
    .openTo(agent)
    .filter((delivery) =>
      waitingApprovals(delivery).some(({ id, command }) => id === request && digest(command) === shown),
    );
  const [turn] = waiting;
  const approval = turn && waitingApprovals(turn).find(({ id }) => id === request);
  if (!approval)
    throw new Refusal(
      'duplicate',
      'that request is no longer pending',
      'Run `wilco approvals` to list pending requests.',
    );
  saveDecision(tx, turn, approval, {
    by: tx.directory.accountOf(event.pubkey),
    verdict,
    always: always && verdict === 'approved',
  });
  for (const { id } of waiting) tx.ledger.apply(id, { type: 'decide', approval: request, verdict });
}

/** If a host refuses a decision or an answer, its turn still waits, so the person must be asked again. */
export function handleFailedCommand(tx: Transaction, { target, event }: Command): void {
  const request = requestIdOf(event);
  if (request === '') return;
  for (const delivery of tx.ledger.store.openTo(target)) {
    forgetDecision(tx, delivery, request);
    tx.ledger.apply(delivery.id, { type: 'decision_refused', request });
  }
}

function applyCommand(tx: Transaction, agent: Agent, action: Action, event: NostrEvent): void {
  if (tx.directory.accountOf(event.pubkey) !== agent.owner) enforceThrottle(tx, agent.pubkey, action);
  // With no host online the decision fails, so its request must keep waiting.
  if ((action === 'approve' || action === 'deny') && hasLiveHost(tx, agent))
    recordDecision(tx, agent.pubkey, event, action === 'approve' ? 'approved' : 'denied');
  if (action === 'stop' || action === 'start' || action === 'restart') setStopped(tx, agent, action === 'stop');
}

/** With no host online there is no process to end, and `start` and `discard` have done all they can. Other commands need a host. */
function initialState(tx: Transaction, target: Agent | Host, action: Action): Pick<Command, 'state' | 'error'> {
  if (hasLiveHost(tx, target) && !isChat(target)) return { state: 'pending', error: null };
  return ['start', 'stop', 'sleep', 'discard'].includes(action)
    ? { state: 'done', error: null }
    : { state: 'failed', error: explainNoHost(tx, target) };
}

export const commandKinds: KindHandlers = {
  [Kind.command]: ({ tx, event, saveEvent }) => {
    const [pubkey, action] = [pubkeyOf(tx.directory, event), readChoiceTag(event, 'action', actionSchema.options)];
    if (!action) throw new Refusal('invalid', 'a command needs an action tag');
    const question = action === 'answer' ? findAnsweredQuestion(tx, pubkey, event) : undefined;
    return {
      act: question
        ? { type: 'answerQuestion', delivery: question.turn[0] }
        : { type: 'command', target: pubkey, action },
      apply() {
        const target = tx.directory.admitted(pubkey) as Agent | Host;
        const isForHost = (hostActions as readonly Action[]).includes(action);
        if (isForHost !== (target.type === 'host'))
          throw new Refusal('invalid', `${action} is a command for ${isForHost ? 'a host' : 'an agent'}`);
        if (isChat(target) && action !== 'stop' && action !== 'start')
          throw new Refusal(
            'invalid',
            `${target.name} is a terminal chat, and takes only the commands stop and start`,
            'For anything else, use its terminal.',
          );
        const { seq } = saveEvent({ audience: target.owner });
        // With no host online the answer fails, so its question must keep waiting.
        if (question && hasLiveHost(tx, target)) recordAnswer(tx, question, event);
        if (!question && target.type === 'agent') applyCommand(tx, target, action, event);
        if (action === 'discard') applyDiscard(tx, pubkey, event);

        const common = { id: event.id, seq, event, target: pubkey, owner: target.owner, action };
        tx.data.commands.put({
          ...common,
          ...initialState(tx, target, action),
          result: null,
          keptUntil: tx.now + HOUR,
        });
        for (const host of hostsOf(target)) tx.hintHost(host);
        return undefined;
      },
    };
  },
};
