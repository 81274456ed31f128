// The types that handlers of operations implement.
import type { z } from 'zod';
import type { Delivery } from '../../ledger/delivery.ts';
import type { OperationName, OperationsWith, Output, operations } from '../../protocol/operations/index.ts';
import type { Token } from '../../protocol/tokens.ts';
import type { RelayNode } from './node.ts';

export interface Call {
  node: RelayNode;
  /** The account or agent whose rights the gate checks. */
  caller: string;
  /** The key that signed the request, or got its bearer token. */
  key: string;
  /** The host through which an agent calls, if any. */
  host: string | null;
  /** False if the request came with a bearer token. */
  isSigned: boolean;
  /** The agent's turns that the call may come from, if its host names any. */
  turns?: Delivery[];
}

/** The handlers for some of the operations. Their input has already been validated. */
export type OperationHandlers<Names extends OperationName = OperationName, Caller extends Call = Call> = {
  [Name in Names]: (
    call: Caller,
    input: z.output<(typeof operations)[Name]['input']>,
  ) => Promise<Output<Name>> | Output<Name>;
};

export interface TokenCall extends Call {
  token: Token;
}

export type TokenOperationName = OperationsWith<{ openToTokens: true }>;

/** A token's calls never reach the members' handlers, so that those need not guard against tokens. */
export type TokenCallHandlers<Names extends TokenOperationName = TokenOperationName> = OperationHandlers<
  Names,
  TokenCall
>;
