// Apart from the table of operations, so that a client builds none of their schemas.

export const API_PATH = '/api/v1';
/** Every HTTP response has the relay's time here, in Unix milliseconds. */
export const TIME_HEADER = 'wilco-time';
