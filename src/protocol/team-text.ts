// What the CLI and the web app say about invites, removing a person, and handing the workspace over.
import { shortId } from './explain.ts';
import type { InviteView } from './operations/invites.ts';
import type { Belongings } from './operations/members.ts';

export function describeJoined({ joined, isJoinedComplete }: InviteView): string {
  if (isJoinedComplete) return joined.join(', ') || 'nobody';
  return joined.length > 0 ? `${joined.join(', ')} and maybe others` : 'not recorded';
}

const hiddenItems = (count: number): string[] => (count > 0 ? [`${count} that you cannot see`] : []);

/** A label and its items, for each kind of thing that goes with a person. Kinds that they lack are left out. */
export function listBelongings(belongings: Belongings): Array<[label: string, items: string[]]> {
  const { agents, hosts, workflows, tokens, invites, tasks, hidden } = belongings;
  const all: Array<[string, string[]]> = [
    ['Agents', agents],
    ['Hosts', hosts],
    ['Workflows', [...workflows.map(({ name }) => name), ...hiddenItems(hidden.workflows)]],
    ['Tokens', tokens],
    ['Invites', invites.map(({ id, by }) => `${shortId(id)}, made by ${by}`)],
    ['Unlanded tasks', [...tasks.map(({ id, title }) => `${shortId(id)} ${title}`), ...hiddenItems(hidden.tasks)]],
  ];
  return all.filter(([, items]) => items.length > 0);
}

export function describeRemoval(name: string, belongings: Belongings): string {
  const loss = `${name} will lose access at once. Their messages will stay.`;
  return listBelongings(belongings).length > 0 ? `${loss} The following will be removed for good:` : loss;
}

export const describeHandover = (name: string): string =>
  `${name} will be the only owner, and you will be an admin. Only ${name} can undo this, and they can remove you. ` +
  'Your notifiers will reach a private address only if it is allowed for everyone.';
