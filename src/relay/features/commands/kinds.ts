// Control commands. What can be enforced without the host, such as `stop`, is enforced here.
import { waitingApprovals } from '../../../ledger/delivery.ts';
import { pace } from '../../../policy/control.ts';
import { type Action, actionSchema, hostActions, readDecision } from '../../../protocol/control.ts';
import { type Agent, type Host, isChat } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { digest, type NostrEvent } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { HOUR } from '../../../protocol/time.ts';
import type { Command } from '../../../store/records.ts';
import type { Desk } from '../../core/transaction.ts';
import { hostsOf, isHeard, unheard } from '../hosts/leases.ts';
import { choiceOf, type Handlers, personOf } from '../../core/handler.ts';

export function setStopped(desk: Desk, agent: Agent, stopped: boolean): void {
  if (stopped === agent.stopped) return;
  desk.putIdentity({ ...agent, stopped });
  desk.ledger.touch(agent.pubkey);
  for (const host of agent.hosts) desk.hintHost(host);
}

function keepPace(desk: Desk, agent: string, action: Action): void {
  const id = `${agent}:${action}`;
  const uses = pace(action, desk.facts.paces.get(id)?.uses ?? [], desk.now);
  if (uses instanceof Refusal) throw uses;
  desk.facts.paces.put({ id, uses });
}

function takeDecision(desk: Desk, agent: string, event: NostrEvent): void {
  const { request, shown } = readDecision(event);
  const asking = desk.ledger.books
    .openTo(agent)
    .filter((delivery) =>
      waitingApprovals(delivery).some(({ id, command }) => id === request && digest(command) === shown),
    );
  if (asking.length === 0)
    throw new Refusal('duplicate', 'that request no longer waits', '`wilco approvals` lists those that do.');
  for (const { id } of asking) desk.ledger.apply(id, { type: 'decide', approval: request });
}

function takeEffect(desk: Desk, agent: Agent, action: Action, event: NostrEvent): void {
  if (event.pubkey !== agent.owner) keepPace(desk, agent.pubkey, action);
  // A decision that no host hears fails, and its request must go on waiting.
  if ((action === 'approve' || action === 'deny') && isHeard(desk, agent)) takeDecision(desk, agent.pubkey, event);
  if (action === 'stop' || action === 'start' || action === 'restart') setStopped(desk, agent, action === 'stop');
}

/** With no host to hear it there is no process to end, and `start` has done what it can. The others need one. */
function firstState(desk: Desk, target: Agent | Host, action: Action): Pick<Command, 'state' | 'error'> {
  if (isHeard(desk, target) && !isChat(target)) return { state: 'pending', error: null };
  return ['start', 'stop', 'sleep'].includes(action)
    ? { state: 'done', error: null }
    : { state: 'failed', error: unheard(desk, target) };
}

export const commandHandlers: Handlers = {
  [Kind.command]: ({ desk, event, store }) => {
    const [pubkey, action] = [personOf(event), choiceOf(event, 'action', actionSchema.options)];
    if (!action) throw new Refusal('invalid', 'a command needs an action tag');
    return {
      act: { type: 'command', target: pubkey, action },
      apply() {
        const target = desk.directory.admitted(pubkey) as Agent | Host;
        const isForHost = (hostActions as readonly Action[]).includes(action);
        if (isForHost !== (target.type === 'host'))
          throw new Refusal('invalid', `${action} is a command for ${isForHost ? 'a host' : 'an agent'}`);
        if (isChat(target) && action !== 'stop' && action !== 'start')
          throw new Refusal(
            'invalid',
            `${target.name} is a terminal chat, and takes only the commands stop and start`,
            'Go to its terminal.',
          );
        const { seq } = store({ audience: target.owner });
        if (target.type === 'agent') takeEffect(desk, target, action, event);

        const common = { id: event.id, seq, event, target: pubkey, owner: target.owner, action };
        desk.facts.commands.put({
          ...common,
          ...firstState(desk, target, action),
          result: null,
          keptUntil: desk.now + HOUR,
        });
        for (const host of hostsOf(target)) desk.hintHost(host);
        return undefined;
      },
    };
  },
};
