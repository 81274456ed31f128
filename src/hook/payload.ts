const { readFileSync } = process.getBuiltinModule('node:fs');

export type Payload = Record<string, unknown>;

/** What tools and the model said is large, and no business of the host's. */
const WITHHELD = ['tool_response', 'prompt_response', 'last_assistant_message'];
const LONGEST_STRING = 100_000;

const shortened = (_: string, value: unknown): unknown =>
  typeof value === 'string' ? value.slice(0, LONGEST_STRING) : value;

/** The harness's event, from standard input. Throws if it is not one. */
export function readPayload(): Payload {
  const payload: Payload = JSON.parse(readFileSync(0, 'utf8').trim(), shortened);
  if (typeof payload.hook_event_name !== 'string') throw new Error('The input names no event.');
  for (const field of WITHHELD) delete payload[field];
  return payload;
}
