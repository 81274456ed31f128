// Classifies a provider's errors. Each runtime reports them differently, so both codes and text are matched.
import { isOutOfSpace } from '../../protocol/disk-space.ts';

/** `session`: this session is broken, and a new one may work. */
export type ProviderFailureKind = 'quota' | 'login' | 'session' | 'other';
/**
 * `death`: the process exited during a turn.
 * `start`: the process never became ready.
 * `missing`: its program or directory does not exist, which no restart can fix.
 * `disk`: the host has no disk space for what a turn needs.
 */
export type FailureKind = ProviderFailureKind | 'death' | 'start' | 'missing' | 'disk';

export class RuntimeFailure extends Error {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string) {
    super(message);
    this.kind = kind;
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

/** The first match wins. Login is last, because some servers use ACP's login code for every error. */
const FAILURE_RULES: FailureRule[] = [
  {
    kind: 'quota',
    codes: [402, 429],
    patterns: [
      /(?<![\w.-])429(?![\w-])|too many requests/i,
      /(rate|usage)[ _-]?limit|hit your .{0,20}limit|(hour|daily|weekly) limit/i,
      /(?<!disk )quota|resource.{0,10}exhausted|billing_error|credit balance|insufficient (credits|balance)/i,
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
      /(?<![\w.-])401(?![\w-])|unauthori[sz]ed|unauthenticated|authentication[ _](required|failed|error)/i,
      /(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid|ProviderAuthError/i,
      /not logged in|(log|sign) ?in again|run \/login|(login|(oauth|access|refresh) token) (has |is )?expired/i,
    ],
  },
];

export function classifyProviderError({
  code,
  message,
  data,
}: {
  code?: number;
  message: string;
  data?: unknown;
}): ProviderFailureKind {
  const text = `${message} ${JSON.stringify(data ?? '')}`;
  const matches = ({ codes, patterns }: FailureRule): boolean =>
    codes.includes(code ?? 0) || patterns.some((it) => it.test(text));
  return FAILURE_RULES.find(matches)?.kind ?? 'other';
}
