import { type ErrorCode, messageOf, WilcoError } from '../protocol/errors.ts';
import { isJson, paint, stripControlCodes } from './output.ts';

export const EXIT_CONFLICT = 5;

const exitCodes: Record<ErrorCode, number> = {
  user_error: 1,
  not_found: 1,
  network_error: 2,
  relay_error: 2,
  rate_limited: 2,
  auth_error: 3,
  key_error: 3,
  error: 4,
  conflict: EXIT_CONFLICT,
};
export const EXIT_BAD_OUTCOME = 6;
export const EXIT_STILL_OPEN = 7;

/** Prints the error, and sets the exit code. */
export function reportFailure(thrown: unknown): void {
  const error = thrown instanceof WilcoError ? thrown : new WilcoError('error', messageOf(thrown));
  // System errors and Wilco's own have a code. An error without one is a bug, so print its stack.
  const isBug = thrown instanceof Error && !('code' in thrown);
  const text = stripControlCodes((isBug && thrown.stack) || error.message);
  process.stderr.write(`${isJson() ? JSON.stringify(error) : `${paint('red', 'error:')} ${text}`}\n`);
  process.exitCode = exitCodes[error.code];
}
