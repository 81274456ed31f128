// Tells a provider's errors apart. Each runtime passes them on in its own way, so codes and words both count.
import { isOutOfSpace } from '../../protocol/disk-space.ts';

/** `session`: this session is broken, and a new one may work. */
export type ProviderFault = 'quota' | 'login' | 'session' | 'other';
/**
 * `death`: the process ended in a turn. `start`: it never got ready for one.
 * `missing`: its program or directory is not there, which no restart can mend.
 * `disk`: the host has no room for what a turn needs.
 */
export type Fault = ProviderFault | 'death' | 'start' | 'missing' | 'disk';

export class RuntimeFailure extends Error {
  readonly fault: Fault;

  constructor(fault: Fault, message: string) {
    super(message);
    this.fault = fault;
  }
}

export function faultOf(error: unknown): Fault {
  if (error instanceof RuntimeFailure) return error.fault;
  return isOutOfSpace(error) ? 'disk' : 'other';
}

interface Signs {
  fault: ProviderFault;
  codes: number[];
  words: RegExp[];
}

/** The first that fits counts. Login is last, since some servers give ACP's code for it to every error. */
const SIGNS: Signs[] = [
  {
    fault: 'quota',
    codes: [402, 429],
    words: [
      /(?<![\w.-])429(?![\w-])|too many requests/i,
      /(rate|usage)[ _-]?limit|hit your .{0,20}limit|(hour|daily|weekly) limit/i,
      /(?<!disk )quota|resource.{0,10}exhausted|billing_error|credit balance|insufficient (credits|balance)/i,
    ],
  },
  {
    fault: 'session',
    codes: [-32002],
    words: [
      /context[ _-]?(window|length|overflow|limit)|prompt is too long|input token count.{0,40}exceeds/i,
      /(session|thread|conversation).{0,60}not found|(unknown|no such) (session|thread)/i,
    ],
  },
  {
    fault: 'login',
    codes: [-32000, 401],
    words: [
      /(?<![\w.-])401(?![\w-])|unauthori[sz]ed|unauthenticated|authentication[ _](required|failed|error)/i,
      /(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid|ProviderAuthError/i,
      /not logged in|(log|sign) ?in again|run \/login|(login|(oauth|access|refresh) token) (has |is )?expired/i,
    ],
  },
];

export function classify({ code, message, data }: { code?: number; message: string; data?: unknown }): ProviderFault {
  const text = `${message} ${JSON.stringify(data ?? '')}`;
  const fits = ({ codes, words }: Signs): boolean => codes.includes(code ?? 0) || words.some((it) => it.test(text));
  return SIGNS.find(fits)?.fault ?? 'other';
}
