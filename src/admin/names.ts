import { userInfo } from 'node:os';
import { WilcoError } from '../protocol/errors.ts';
import { freeHandle, RELAY_HANDLE, toHandle } from '../protocol/handles.ts';

/** The agent that the first run adds. */
export const DOCTOR = 'doctor';

export const isReserved = (handle: string): boolean => handle === RELAY_HANDLE || handle === DOCTOR;

/** The handle of someone who gave none. */
export function defaultHandle(): string {
  try {
    return freeHandle(toHandle(userInfo().username, 'me'), isReserved);
  } catch (cause) {
    throw new WilcoError('user_error', 'This user has no name on this system. Give a handle with --name.', { cause });
  }
}
