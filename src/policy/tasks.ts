// Who sees a task, and who reads its patches.
import type { Delivery } from '../ledger/delivery.ts';
import type { Task } from '../ledger/tasks.ts';
import type { Directory } from '../protocol/directory.ts';
import { mayReadChannel } from './read.ts';
import { originsOf } from './turn-scope.ts';
import { acceptsWorkFrom, accessOf } from './wake.ts';

export interface TaskViewer {
  pubkey: string;
  /** For an agent: the turns that its call may come from. */
  turns?: Delivery[];
}

/** Work that agents have done in one repository. */
export interface Work {
  /** The person who can land it. */
  owner: string | undefined;
  agents: string[];
}

type Seen = Pick<Task, 'id' | 'channel' | 'owners'>;

/** The owner of a branch must be able to land it, even if it was asked for in someone else's DM. */
const isVisibleTo = (directory: Directory, pubkey: string, task: Seen): boolean =>
  mayReadChannel(directory, pubkey, task.channel) || task.owners.includes(pubkey);

/** A token sees no task, but the agent that works on the token's task has all of its files anyway. */
const isTokensOwnTask = (turns: Delivery[], { id }: Seen): boolean =>
  turns.length > 0 && turns.every(({ task, chain }) => task === id && chain.token !== undefined);

/** State, file names and counts. An agent that was asked in a Solo chat sees the task that it is working on. */
export function maySeeTask(directory: Directory, { pubkey, turns = [] }: TaskViewer, task: Seen): boolean {
  if (isTokensOwnTask(turns, task)) return true;
  const isWorkingOnIt = turns.length > 0 && turns.every((turn) => turn.task === task.id);
  const people = isWorkingOnIt ? originsOf(turns) : [pubkey];
  return people.every((person) => isVisibleTo(directory, person, task));
}

/** The others could ask each of the agents for the same. */
function personMayRead(directory: Directory, person: string, task: Seen, { owner, agents }: Work): boolean {
  const answers = (pubkey: string): boolean => {
    const agent = directory.agent(pubkey);
    return (
      agent !== undefined &&
      (agent.owner === person || acceptsWorkFrom(accessOf(directory, agent), { pubkey: person, owner: null }))
    );
  };
  return person === owner || (isVisibleTo(directory, person, task) && agents.every(answers));
}

/** An agent can repeat what it reads, so it reads only what its owner and everyone that it is working for may. */
export function mayReadPatch(directory: Directory, viewer: TaskViewer, task: Seen, work: Work): boolean {
  const { pubkey, turns = [] } = viewer;
  const agent = directory.agent(pubkey);
  if (!agent) return directory.member(pubkey) !== undefined && personMayRead(directory, pubkey, task, work);
  if (isTokensOwnTask(turns, task)) return work.agents.includes(pubkey);
  const answersOthers = agent.respondTo !== 'owner' && agent.respondTo !== 'nobody';
  if (!maySeeTask(directory, viewer, task) || (turns.length === 0 && answersOthers)) return false;
  const people = [pubkey, ...originsOf(turns)].map((key) => directory.agent(key)?.owner ?? key);
  return people.every((person) => personMayRead(directory, person, task, work));
}
