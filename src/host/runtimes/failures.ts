// Classifies a provider's errors. Each runtime reports them differently, so both codes and text are matched.
import { isOutOfSpace } from '../../protocol/disk-space.ts';

/**
 * `session`: this session is broken, and a new one may work.
 * `refused`: the provider will not take this request, however often it is sent.
 */
export type ProviderFailureKind = 'quota' | 'login' | 'session' | 'refused' | 'other';
/**
 * `death`: the process exited during a turn.
 * `start`: the process never became ready.
 * `missing`: its program or directory does not exist, which no restart can fix.
 * `sandbox`: its sandbox cannot start, which no restart can fix either.
 * `disk`: the host has no disk space for what a turn needs.
 */
export type FailureKind = ProviderFailureKind | 'death' | 'start' | 'missing' | 'sandbox' | 'disk';

export class RuntimeFailure extends Error {
  readonly kind: FailureKind;
  /** The error as the runtime gave it, for the transcript. */
  readonly raw: string | undefined;

  constructor(kind: FailureKind, message: string, raw?: string) {
    super(message);
    this.kind = kind;
    this.raw = raw;
  }
}

export function failureKindOf(error: unknown): FailureKind {
  if (error instanceof RuntimeFailure) return error.kind;
  return isOutOfSpace(error) ? 'disk' : 'other';
}

interface FailureRule {
  kind: ProviderFailureKind;
  codes: number[];
  patterns: RegExp[];
}

/** The first match wins. Login is late, because some servers use ACP's login code for every error. */
const FAILURE_RULES: FailureRule[] = [
  {
    kind: 'quota',
    codes: [402, 429],
    patterns: [
      /(?<![\w.-])429(?![\w-]|:\d)|too many requests/i,
      /(rate|usage)[ _-]?limit|hit your .{0,20}limit|(hour|daily|weekly) limit/i,
      /(?<!disk )quota|resource.{0,10}exhausted|billing_error|credit balance|insufficient (credits|balance)/i,
      /credits_exhausted|payment required/i,
    ],
  },
  {
    kind: 'session',
    codes: [-32002],
    patterns: [
      /context[ _-]?(window|length|overflow|limit)|prompt is too long|input token count.{0,40}exceeds/i,
      /(session|thread|conversation).{0,60}not found|(unknown|no such) (session|thread)/i,
    ],
  },
  {
    kind: 'login',
    codes: [-32000, 401],
    patterns: [
      /(?<![\w.-])401(?![\w-]|:\d)|unauthori[sz]ed|unauthenticated|authentication[ _](required|failed|error)/i,
      /(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid|ProviderAuthError/i,
      /not logged in|(log|sign) ?in again|run \/login|(login|(oauth|access|refresh) token) (has |is )?expired/i,
      /failed to resolve provider|no api key found|no (llm|inference) provider configured/i,
    ],
  },
  {
    kind: 'refused',
    codes: [400, 403, 404, 413, 422],
    patterns: [
      /invalid_request|image in the conversation could not be processed/i,
      // OpenCode gives no status, so an error that does not sound like an outage is taken for a refusal.
      /^(?!.*(server|overload|unavailable|gateway|time.?out|connect|network|socket|try again)).*"errorName":"APIError"/is,
    ],
  },
];

export interface ProviderError {
  code?: number;
  message: string;
  data?: unknown;
}

const textOf = ({ message, data }: ProviderError): string => `${message} ${JSON.stringify(data ?? '')}`;

const STATUS =
  /(?:^|API Error: |HTTP |(?:status(?:Code)?|code)\\?"?:? ?|(?:request|error|rejected|found) \()([45]\d\d)\b/i;

export function httpStatusOf(error: ProviderError): number | undefined {
  const { code = 0 } = error;
  return code >= 400 && code < 600 ? code : Number(STATUS.exec(textOf(error))?.[1]) || undefined;
}

export function classifyProviderError(error: ProviderError): ProviderFailureKind {
  const [text, status] = [textOf(error), httpStatusOf(error)];
  const matches = ({ codes, patterns }: FailureRule): boolean =>
    codes.some((code) => code === error.code || code === status) || patterns.some((it) => it.test(text));
  return FAILURE_RULES.find(matches)?.kind ?? 'other';
}
