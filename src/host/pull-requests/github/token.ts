// Finds the owner's token where `gh` and git would.
import type { RunOwnerProgram } from '../forge.ts';
import { fullName, type Repository, type Site } from './sites.ts';

export interface Token {
  value: string;
  source: { type: 'variable'; name: string } | { type: 'gh' | 'git' };
}

const HOSTED_VARIABLES = ['GH_TOKEN', 'GITHUB_TOKEN'] as const;
const SERVER_VARIABLES = ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'] as const;

/** In order of precedence, as in `gh help environment`. */
export const tokenVariables = ({ isServer }: Pick<Site, 'isServer'>): readonly [string, string] =>
  isServer ? SERVER_VARIABLES : HOSTED_VARIABLES;

/** `fetch` quotes a header that it cannot send in its error, so such a value must not get that far. */
const asToken = (text: string | undefined): string | undefined => /^[!-~]+$/.exec(text?.trim() ?? '')?.[0];

export async function findToken(
  site: Site,
  repository: Repository,
  env: NodeJS.ProcessEnv,
  run: RunOwnerProgram,
): Promise<Token | undefined> {
  for (const name of tokenVariables(site)) {
    const value = asToken(env[name]);
    if (value) return { value, source: { type: 'variable', name } };
  }

  const { host, protocol } = site.web;
  const fromGh = asToken(await run('gh', ['auth', 'token', '--hostname', host]));
  // `gh` reads the variables too, and its versions differ on which of them belong to which host.
  const isForOtherSite = tokenVariables({ isServer: !site.isServer }).some((name) => asToken(env[name]) === fromGh);
  if (fromGh && !isForOtherSite) return { value: fromGh, source: { type: 'gh' } };

  const query = `protocol=${protocol.slice(0, -1)}\nhost=${host}\npath=${fullName(repository)}.git\n\n`;
  const credential = await run('git', ['credential', 'fill'], query);
  const fromGit = asToken(/^password=(.*)$/m.exec(credential ?? '')?.[1]);
  return fromGit ? { value: fromGit, source: { type: 'git' } } : undefined;
}
