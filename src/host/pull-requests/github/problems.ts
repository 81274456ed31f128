// What a person is told when a request fails. The same trouble must give the same words at every poll, so these leave
// out request ids, addresses and whatever else changes.
import { z } from 'zod';
import { SECOND } from '../../../protocol/time.ts';
import { ProblemError } from '../problem.ts';
import type { Site } from './sites.ts';
import { type Token, tokenVariables } from './token.ts';
import { toOneLine } from './visible-text.ts';

export interface Reply {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

const MAX_QUOTED_LENGTH = 500;
const RETRIES = 'Wilco tries again by itself.';
const BAD_CERTIFICATE = /CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE/;

const errorSchema = z.object({
  message: z.string(),
  errors: z
    .array(z.union([z.string(), z.object({ message: z.string() }), z.object({ field: z.string(), code: z.string() })]))
    .catch([]),
});

/** GitHub's own words for a failure. Empty if it has none, as when a proxy answered. */
export function messageIn({ data }: Reply): string {
  const { message = '', errors = [] } = errorSchema.safeParse(data).data ?? {};
  const details = errors.map((error) => {
    if (typeof error === 'string') return error;
    return 'message' in error ? error.message : `${error.field} is ${error.code}`;
  });
  return details.join('; ') || message;
}

function codeOf(error: unknown): string {
  if (!(error instanceof Error)) return '';
  return 'code' in error && typeof error.code === 'string' ? error.code : codeOf(error.cause);
}

const logIn = ({ web }: Site): string => `\`gh auth login --hostname ${web.host}\``;

function describeToken({ source }: Token): string {
  if (source.type === 'variable') return `the token in ${source.name}`;
  return source.type === 'gh' ? 'the token from `gh auth token`' : "the token from git's credential helper";
}

const outage = (cause: string, fix = RETRIES): ProblemError => new ProblemError('outage', cause, fix);

export const missingToken = (site: Site): ProblemError =>
  new ProblemError(
    'login',
    `The host has no token for ${site.web.host}.`,
    `Run ${logIn(site)} on the host's machine, or start the host with ${tokenVariables(site)[0]} set.`,
  );

export function rateLimited({ web }: Site, until: number): ProblemError {
  const time = new Date(Math.ceil(until / SECOND) * SECOND).toISOString().replace('T', ' ').slice(0, 19);
  return new ProblemError(
    'rate_limit',
    `The rate limit of ${web.host} allows no more requests until ${time} UTC.`,
    'Wilco goes on by itself then. If it happens often, raise the setting `github_poll`.',
  );
}

export const serverError = ({ web }: Site): ProblemError => outage(`${web.host} answers with a server error.`);

export const timedOut = ({ web }: Site): ProblemError => outage(`${web.host} does not answer in time.`);

export const unreadable = ({ web }: Site): ProblemError =>
  outage(
    `The answer from ${web.host} is cut off, or is not from GitHub's API.`,
    `${RETRIES} If it lasts, check the setting \`github_url\`, and any proxy on the way.`,
  );

export function unreachable({ web }: Site, error: unknown): ProblemError {
  const code = codeOf(error);
  if (!BAD_CERTIFICATE.test(code))
    return outage(`The host cannot reach ${web.host}.`, `${RETRIES} If it lasts, check the network of its machine.`);
  return new ProblemError(
    'access',
    `The host does not trust the certificate of ${web.host} (${code}).`,
    "If your organization issued it, start the host with NODE_EXTRA_CA_CERTS set to a file with the issuer's certificate. Otherwise check the machine's clock, and tell the server's administrator.",
  );
}

export const storageOutage = ({ web }: Site): ProblemError =>
  outage(`The host cannot download from the storage in which ${web.host} keeps logs.`);

export const notInStorage = ({ web }: Site): ProblemError =>
  new ProblemError('access', `The storage of ${web.host} does not give out this log.`, 'Run the check again.');

export const sentElsewhere = ({ web }: Site, { origin }: URL): ProblemError =>
  new ProblemError(
    'access',
    `${web.host} points to ${origin}, and Wilco sends its token to no other address.`,
    'If GitHub has moved there, change the setting `github_url` and the remote.',
  );

export const tooLong = ({ web }: Site, action: string, limit: number): ProblemError =>
  new ProblemError(
    'access',
    `Wilco cannot ${action}, because ${web.host} lists more than ${limit} of them.`,
    'Close the pull request, and land the task in a new one.',
  );

/** GitHub has answered that it will not do something. */
export class RefusedError extends ProblemError {
  readonly status: number;

  /** `action` completes "Wilco cannot …". */
  constructor(site: Site, token: Token, action: string, reply: Reply) {
    super(...explainRefusal(site, token, action, reply));
    this.status = reply.status;
  }
}

function explainRefusal(
  site: Site,
  token: Token,
  action: string,
  reply: Reply,
): ConstructorParameters<typeof ProblemError> {
  const { status, headers } = reply;
  const { host, origin } = site.web;
  const itsToken = describeToken(token);
  const quote = (text: unknown): string =>
    toOneLine(String(text)).replaceAll(token.value, '[token]').slice(0, MAX_QUOTED_LENGTH);

  if (status === 401) {
    const fix =
      token.source.type === 'variable'
        ? `Restart the host with a new token in ${token.source.name}.`
        : `Run ${logIn(site)} on the host's machine.`;
    return ['login', `${host} does not accept ${itsToken}. It has expired or was revoked.`, fix];
  }
  if (String(headers['x-github-sso']).startsWith('required'))
    return [
      'access',
      `Wilco cannot ${action}, because ${itsToken} is not authorized for the organization's single sign-on.`,
      token.source.type === 'gh'
        ? `Run \`gh auth refresh --hostname ${host}\` on the host's machine, and authorize the organization.`
        : `Authorize it with "Configure SSO" at ${origin}/settings/tokens.`,
    ];
  if (status === 404)
    return [
      'access',
      `Wilco cannot ${action}: ${host} does not have it, or hides it from ${itsToken}.`,
      "Check the remote's address, and that the token covers this repository. A classic token needs the scope `repo`.",
    ];

  const said = `${host} says "${quote(messageIn(reply)) || `HTTP ${status}`}"`;
  if (status === 422)
    return ['rejected', `Wilco cannot ${action}: ${said}.`, 'Put that right, and land the task again.'];
  const permissions = headers['x-accepted-github-permissions'];
  return [
    'access',
    `Wilco cannot ${action} with ${itsToken}: ${said}.`,
    permissions
      ? `Use a token that has the permission ${quote(permissions)}, or a classic one with the scope \`repo\`.`
      : 'Use a token with the scope `repo`, from an account that can write to the repository.',
  ];
}

/** For `catch`: undefined in place of a refusal with one of these statuses. */
export const ignoreStatus =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (error instanceof RefusedError && statuses.includes(error.status)) return undefined;
    throw error;
  };
