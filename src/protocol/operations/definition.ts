// What an operation is made of. Every trait is required or closed by default, so a new operation is never exposed by accident.
import type { z } from 'zod';

/**
 * What a call from an agent's turn may read.
 * - `shared`: only what the turn's origin may read too.
 * - `ownWork`: also the turn's own request, asks and answers, when the input's `id` names one.
 * - `replyChannels`: also the turn's channel and the agent's DM with its owner, so that it can write there.
 * - `ownerOnly`: nothing, unless the agent's owner began the turn.
 */
export type TurnScope = 'shared' | 'ownWork' | 'replyChannels' | 'ownerOnly';

export interface OperationSignature {
  summary: string;
  input: z.ZodType;
  output: z.ZodType;
}

export interface Operation extends OperationSignature {
  /** An internal operation is for Wilco's own front ends. It is not in the docs or OpenAPI, and may change freely. */
  visibility: 'public' | 'internal';
  /** Who may call it under their own key. A host can also call as one of its agents. */
  callers: 'members' | 'membersAndHosts' | 'anyone';
  /**
   * Whether a host may call it for an agent's process, which has no key. Never true if the call involves a credential.
   */
  openToAgents: boolean;
  /** Whether a script's token may call it. That call gets a handler of its own, in `relay/features/tokens`. */
  openToTokens?: true;
  turnScope: TurnScope;
  /** Whether a second copy of a call does no harm, so that a client may send one when it gets no reply. */
  idempotent: boolean;
}
