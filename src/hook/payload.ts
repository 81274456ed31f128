const { readFileSync } = process.getBuiltinModule('node:fs');

export type HookPayload = Record<string, unknown>;

/** The output of tools and of the model is large, and the host should not see it. */
const OMITTED_FIELDS = ['tool_response', 'prompt_response', 'last_assistant_message'];
const MAX_STRING_LENGTH = 100_000;

const truncateStrings = (_: string, value: unknown): unknown =>
  typeof value === 'string' ? value.slice(0, MAX_STRING_LENGTH) : value;

/** Reads the harness's event from standard input. Throws if the input is not an event. */
export function readPayload(): HookPayload {
  const payload: HookPayload = JSON.parse(readFileSync(0, 'utf8').trim(), truncateStrings);
  if (typeof payload.hook_event_name !== 'string') throw new Error('The input names no event.');
  for (const field of OMITTED_FIELDS) delete payload[field];
  return payload;
}
