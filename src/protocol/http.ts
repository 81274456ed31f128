// Separate from the table of operations, so that a client can import these without building all the schemas.

export const API_PATH = '/api/v1';
/** Every HTTP response has the relay's time here, in Unix milliseconds. */
export const TIME_HEADER = 'wilco-time';
