// The types that handlers of operations implement.
import type { z } from 'zod';
import type { Delivery } from '../../ledger/delivery.ts';
import type { OperationName, Output, operations } from '../../protocol/operations/index.ts';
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
export type OperationHandlers<Names extends OperationName = OperationName> = {
  [Name in Names]: (
    call: Call,
    input: z.output<(typeof operations)[Name]['input']>,
  ) => Promise<Output<Name>> | Output<Name>;
};
