import { z } from 'zod';

const errorCodes = [
  'user_error',
  'not_found',
  'conflict',
  'auth_error',
  'key_error',
  'network_error',
  'relay_error',
  'rate_limited',
  'error',
] as const;
export type ErrorCode = (typeof errorCodes)[number];

const transient: ReadonlySet<ErrorCode> = new Set(['network_error', 'relay_error', 'rate_limited']);

export const errorBodySchema = z.object({
  error: z.enum(errorCodes).catch('error'),
  message: z.string(),
  retryable: z.boolean(),
  retryInMs: z.number().optional(),
});
export type ErrorBody = z.infer<typeof errorBodySchema>;

/** An error whose message names its cause and, where there is one, the command that mends it. */
export class WilcoError extends Error {
  override readonly name = 'WilcoError';
  readonly code: ErrorCode;
  /** How long to wait before trying again, where the relay said. */
  readonly retryInMs: number | undefined;

  constructor(code: ErrorCode, message: string, options: { cause?: unknown; retryInMs?: number } = {}) {
    super(message, options);
    this.code = code;
    this.retryInMs = options.retryInMs;
  }

  /** Whether the same call may succeed later. */
  get retryable(): boolean {
    return transient.has(this.code);
  }

  toJSON(): ErrorBody {
    return { error: this.code, message: this.message, retryable: this.retryable, retryInMs: this.retryInMs };
  }
}

const codeOfPrefix = {
  invalid: 'user_error',
  duplicate: 'conflict',
  'auth-required': 'auth_error',
  restricted: 'auth_error',
  blocked: 'auth_error',
  'rate-limited': 'rate_limited',
  error: 'relay_error',
} as const satisfies Record<string, ErrorCode>;
export type RefusalPrefix = keyof typeof codeOfPrefix;

/** A no from the relay. Nostr clients match on `wire`, so advice goes in `mend`, which only operations show. */
export class Refusal extends WilcoError {
  readonly prefix: RefusalPrefix;
  readonly wire: string;

  constructor(prefix: RefusalPrefix, text: string, fix?: string, retryInMs?: number) {
    super(codeOfPrefix[prefix], fix ? `${text}. ${fix}` : text, { retryInMs });
    this.prefix = prefix;
    this.wire = `${prefix}: ${text}`;
  }
}

/** Buzz's clients match this text. */
export const DM_RULE = 'agents cannot post in direct messages; start a Solo chat that includes your owner instead';

/** Why a signature is refused the second time. */
export const REPLAY = 'replay detected';

/** The error for a refusal that arrived in an OK or CLOSED frame. */
export function errorFromWire(wire: string): WilcoError {
  const known = Object.entries(codeOfPrefix).find(([prefix]) => wire.startsWith(`${prefix}:`));
  return new WilcoError(known?.[1] ?? 'error', wire);
}

/** Node fails a connection to a name of several addresses with an `AggregateError`, whose own message is empty. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The first thing wrong with an input, on one line. */
export function firstIssue(error: z.ZodError): string {
  const [issue] = error.issues;
  return issue?.path.length ? `${issue.path.join('.')}: ${issue.message}` : (issue?.message ?? error.message);
}

/** For a host whose key is refused. */
export const PAIR_AGAIN =
  'To pair it again, run `wilco down` there and delete keys/host.key in its WILCO_HOME. ' +
  "Then run `wilco up` if its owner's key is there, or else `wilco host --pair LINK` with a link from `wilco invite --host`.";
