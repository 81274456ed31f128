// Tells an agent's owner what its sandbox has blocked, and which flag would allow it.
import type { TurnControl } from './runtime.ts';

export interface Block {
  /** Completes "The sandbox …". */
  what: string;
  /** For `wilco agents edit`. Null if nothing should allow it. */
  flags: string | null;
}

export const explainBlock = (agent: string, { what, flags }: Block): string =>
  `The sandbox ${what}.${flags ? ` If ${agent} needs that, its owner can run: wilco agents edit ${agent} ${flags}` : ''}`;

export function showBlock(control: Pick<TurnControl, 'onStep' | 'note'>, agent: string, block: Block): void {
  const output = explainBlock(agent, block);
  control.note('session', output);
  control.onStep({ id: `blocked ${block.what}`, kind: 'notice', output });
}
