// Separate from the table of operations, so that a client can import these without building all the schemas.

export const API_PATH = '/api/v1';
/** Every HTTP response has the relay's time here, in Unix milliseconds. */
export const TIME_HEADER = 'wilco-time';

/** The routes for a shell on the relay's machine, and the header with the secret that proves it is one. */
export const LOCAL_PATH = '/local';
export const LOCAL_SECRET_HEADER = 'wilco-local-secret';
