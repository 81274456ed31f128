import type { z } from 'zod';
import type { OperationName, Output, operations } from '../../protocol/operations/index.ts';
import type { RelayNode } from './node.ts';

export interface Call {
  node: RelayNode;
  /** The key that the gate judges. */
  caller: string;
  /** The host through which an agent calls, if any. */
  host: string | null;
  /** False if the request came with a bearer token. */
  isSigned: boolean;
}

/** How some of the table's operations are carried out. Their input has been validated. */
export type OperationHandlers<Names extends OperationName = OperationName> = {
  [Name in Names]: (
    call: Call,
    input: z.output<(typeof operations)[Name]['input']>,
  ) => Promise<Output<Name>> | Output<Name>;
};
