// Who may save a workflow, run it by hand, and see its webhook's secret.
import type { Directory } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { ChannelAct } from './act.ts';
import { allowOnly, type PolicyResult } from './refusals.ts';

/** An agent's owner, even once the agent is removed. For a person, that person. */
export function personBehind(directory: Directory, pubkey: string): string {
  const identity = directory.identities.get(pubkey);
  return identity?.type === 'agent' ? identity.owner : directory.accountOf(pubkey);
}

/** A workflow is managed by its author and, if that is an agent, by its owner. */
export const managesWorkflow = (directory: Directory, pubkey: string, author: string): boolean =>
  pubkey === author || pubkey === personBehind(directory, author);

/** A schedule or a webhook runs with the owner's rights, so an agent must not set one up for anyone else. */
export const worksForOthers = (directory: Directory, pubkey: string, workingFor: string[]): boolean =>
  workingFor.some((party) => personBehind(directory, party) !== personBehind(directory, pubkey));

export function checkSaveWorkflow(
  directory: Directory,
  actor: string,
  { author = actor, workingFor }: Extract<ChannelAct, { type: 'saveWorkflow' }>,
): PolicyResult {
  if (author !== actor) return new Refusal('restricted', 'only its author can change a workflow');
  return worksForOthers(directory, actor, workingFor)
    ? new Refusal('restricted', 'an agent can save a workflow only while it is working for nobody but its owner')
    : null;
}

export const checkRunWorkflow = (directory: Directory, actor: string, author: string): PolicyResult =>
  allowOnly(
    managesWorkflow(directory, actor, author),
    "a workflow's author, or the author's owner, can run it by hand",
  );
