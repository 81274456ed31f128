// Control commands. What can be enforced without the host, such as `stop`, is enforced here.
import { covers } from '../../ledger/presence.ts';
import { Refusal } from '../../protocol/errors.ts';
import { Kind } from '../../protocol/kinds.ts';
import { actionSchema } from '../../protocol/shapes.ts';
import { liveLeases } from '../books.ts';
import { choiceOf, type Handlers, personOf } from './handler.ts';

export const commandHandlers: Handlers = {
  [Kind.command]: ({ desk, event, store }) => {
    const [pubkey, action] = [personOf(event), choiceOf(event, 'action', actionSchema.options)];
    const agent = desk.directory.agent(pubkey);
    if (!action) throw new Refusal('invalid', 'a command needs an action tag');
    if (!agent) throw new Refusal('invalid', `${desk.directory.nameOf(pubkey)} is not an agent`);
    return {
      act: { type: 'command', agent: pubkey, action },
      apply() {
        const { seq } = store({ audience: agent.owner });
        const stopped = action === 'stop' || (agent.stopped && action !== 'start');
        if (stopped !== agent.stopped) desk.putIdentity({ ...agent, stopped });
        desk.ledger.touch(pubkey);

        // With no host to hear it there is no process to start or end either.
        const heard = liveLeases(desk.facts).some((lease) => lease.host !== null && covers(lease, agent));
        desk.facts.commands.put({
          id: event.id,
          seq,
          event,
          agent: pubkey,
          owner: agent.owner,
          action,
          state: heard ? 'pending' : 'done',
          error: null,
        });
        for (const host of agent.hosts) desk.hintHost(host);
        return undefined;
      },
    };
  },
};
