// Who sees what an agent did for an ask. Everyone who can read the ask sees how many steps there were.
import type { Directory } from '../protocol/directory.ts';
import type { Step } from '../protocol/steps.ts';
import { mayReadChannel } from './read.ts';
import { acceptsWorkFrom, accessOf } from './wake.ts';

/** Each level includes those before it. */
export type StepAccess = 'nothing' | 'counts' | 'plan' | 'steps' | 'private';

export interface WatchedTurn {
  agent: string;
  channel: string;
  origin: string;
  /** Whether the agent could post in the channel during the turn. It cannot in a DM with anyone but its owner. */
  couldPost: boolean;
}

export function stepAccessOf(directory: Directory, viewer: string, turn: WatchedTurn): StepAccess {
  if (!mayReadChannel(directory, viewer, turn.channel)) return 'nothing';
  const agent = directory.agent(turn.agent);
  if (viewer === agent?.owner) return 'private';
  // The model writes plans and steps, so showing them would let it talk where it may not post.
  if (!turn.couldPost) return 'counts';
  // These people could ask the agent for the same. Another agent could repeat it to anyone.
  const isPerson = directory.member(viewer)?.type === 'person';
  if (!agent || !isPerson || !acceptsWorkFrom(accessOf(directory, agent), { pubkey: viewer, owner: null }))
    return 'plan';
  return viewer === turn.origin ? 'private' : 'steps';
}

export const maySeeSteps = (access: StepAccess): boolean => access === 'steps' || access === 'private';

export const maySeePlan = (access: StepAccess): boolean => access === 'plan' || maySeeSteps(access);

/** A step as shown to someone who may see steps. */
export function visibleStep(step: Step, access: StepAccess): Step {
  const { index, version, status, isPrivate } = step;
  if (!isPrivate || access === 'private') return step;
  const title = 'A private step';
  return { index, version, status, isPrivate, title, kind: 'tool', input: '', output: '', diff: null, isCut: false };
}
