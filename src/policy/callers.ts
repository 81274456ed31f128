// Who may call an operation at all. What the call then does passes the gate.
import type { Directory } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { Operation } from '../protocol/operations/definition.ts';
import { type PolicyResult, tokenLimit } from './refusals.ts';

/** Whether a host may call operations as an agent. */
export const mayActAs = (directory: Directory, host: string, agent: string): boolean =>
  directory.admitted(host)?.type === 'host' && (directory.agent(agent)?.hosts.includes(host) ?? false);

/** Checks a key that calls in its own name. The key is already admitted, unless the operation is open to anyone. */
export function checkCaller(
  directory: Directory,
  pubkey: string,
  { callers, openToTokens }: Pick<Operation, 'callers' | 'openToTokens'>,
): PolicyResult {
  if (directory.token(pubkey)) return openToTokens ? null : tokenLimit();
  const isRefused = callers === 'members' && directory.admitted(pubkey)?.type === 'host';
  return isRefused ? new Refusal('restricted', 'a host reads and writes only as its agents') : null;
}
