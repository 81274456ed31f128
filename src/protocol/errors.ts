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

/** Identifies the errors that code reacts to, so that no code has to match on a message. */
export const errorReasonSchema = z.enum([
  'replayed',
  'clock',
  'not_a_member',
  'removed',
  'unpaired',
  'replaced',
  'unconfirmed',
  'stale_history',
  'dm_rule',
  'invite_invalid',
  'invite_expired',
  'invite_exhausted',
  'wrong_secret',
  'invalid_workflow',
  'external',
]);
export type ErrorReason = z.infer<typeof errorReasonSchema>;

export const errorBodySchema = z.object({
  error: z.enum(errorCodes).catch('error'),
  message: z.string(),
  retryable: z.boolean(),
  retryInMs: z.number().optional(),
  reason: errorReasonSchema.optional().catch(undefined),
});
export type ErrorBody = z.infer<typeof errorBodySchema>;

export interface ErrorDetails {
  cause?: unknown;
  retryInMs?: number;
  reason?: ErrorReason;
}

/** An error whose message says what is wrong and, where possible, how to fix it. */
export class WilcoError extends Error {
  override readonly name = 'WilcoError';
  readonly code: ErrorCode;
  /** How many milliseconds to wait before trying again, if the relay said so. */
  readonly retryInMs: number | undefined;
  readonly reason: ErrorReason | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, details);
    this.code = code;
    this.retryInMs = details.retryInMs;
    this.reason = details.reason;
  }

  /** Whether the same call may succeed later. */
  get retryable(): boolean {
    return transient.has(this.code);
  }

  toJSON(): ErrorBody {
    const { code, message, retryable, retryInMs, reason } = this;
    return { error: code, message, retryable, retryInMs, reason };
  }
}

export const isRetryable = (error: unknown): error is WilcoError => error instanceof WilcoError && error.retryable;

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

/**
 * The relay's refusal of a request. Nostr clients match on `wire`, so put advice in `fix`, which only operations show.
 */
export class Refusal extends WilcoError {
  readonly prefix: RefusalPrefix;
  readonly wire: string;

  constructor(prefix: RefusalPrefix, text: string, fix?: string, details?: ErrorDetails) {
    super(codeOfPrefix[prefix], fix ? `${text}. ${fix}` : text, details);
    this.prefix = prefix;
    this.wire = `${prefix}: ${text}`;
  }
}

/** The error for a refusal that arrived in an OK or CLOSED frame. */
export function errorFromWire(wire: string): WilcoError {
  const known = Object.entries(codeOfPrefix).find(([prefix]) => wire.startsWith(`${prefix}:`));
  return new WilcoError(known?.[1] ?? 'error', wire);
}

/** When a connection to a name with several addresses fails, Node throws an `AggregateError` with an empty message. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The first thing wrong with an input, on one line. */
export function firstIssue(error: z.ZodError): string {
  const [issue] = error.issues;
  return issue?.path.length ? `${issue.path.join('.')}: ${issue.message}` : (issue?.message ?? error.message);
}

/** For a person who was removed. */
export const REJOIN = 'To join again, ask an admin for a new invite link, and open it or run `wilco login LINK`.';

/** For a host whose key is refused. */
export const PAIR_AGAIN =
  "To pair it again, run `wilco hosts pair` on its machine. If its owner's key is not there, add a link from `wilco invite --host`.";
