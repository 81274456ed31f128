import { userInfo } from 'node:os';
import { WilcoError } from '../protocol/errors.ts';
import { freeHandle, RELAY_HANDLE, toHandle } from '../protocol/handles.ts';

/** The agent that the first run adds. */
export const DOCTOR_HANDLE = 'doctor';

export const isReservedHandle = (handle: string): boolean => handle === RELAY_HANDLE || handle === DOCTOR_HANDLE;

/** The handle to use when the user gives none, based on the system's user name. */
export function defaultHandle(): string {
  try {
    return freeHandle(toHandle(userInfo().username, 'me'), isReservedHandle);
  } catch (cause) {
    throw new WilcoError('user_error', 'Cannot find your user name on this system. Choose a handle with --name.', {
      cause,
    });
  }
}
