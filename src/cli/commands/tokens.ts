import type { Command } from 'commander';
import { createToken } from '../../client/tokens.ts';
import { limits } from '../../protocol/limits.ts';
import { isLoopback } from '../../protocol/links.ts';
import { formatSpan } from '../../protocol/time.ts';
import { describeExpiry, TOKEN_LOOPBACK_WARNING } from '../../protocol/token-text.ts';
import { DEFAULT_TOKEN_DAYS } from '../../protocol/tokens.ts';
import { define } from '../help.ts';
import { durationParser } from '../input.ts';
import { isJson, note, show, warn } from '../output.ts';
import { connect } from '../session.ts';
import { headings, table } from '../text/layout.ts';

const addAgents = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(',').filter(Boolean),
];

async function create(name: string, { ask, expires }: { ask: string[]; expires?: number }): Promise<void> {
  const wilco = connect();
  const { url } = await wilco.call('me', {});
  const created = await createToken(wilco, { name, agents: ask, ttlMs: expires });
  // Only the secret goes to standard output, so that it can be piped into a secret store.
  show({ ...created, url }, ({ token }) => token);
  if (isJson()) return;
  const { agents, expiresAt } = created;
  note(
    `This token is shown only once. It can ask ${agents.join(', ')}, and ${describeExpiry(expiresAt, wilco.now())}.`,
  );
  note(`To use it, set WILCO_TOKEN to it and WILCO_RELAY_URL to ${url}, and run \`wilco ask ${agents[0]} TEXT\`.`);
  if (isLoopback(new URL(url).hostname)) warn(TOKEN_LOOPBACK_WARNING);
}

async function list({ all = false }): Promise<void> {
  const wilco = connect();
  show(await wilco.call('tokens.list', { all }), (tokens) => {
    if (tokens.length === 0) return 'There are no tokens. Run `wilco tokens create NAME --ask AGENT` to make one.';
    const now = wilco.now();
    const rows = tokens.map(({ name, by, agents, expiresAt, expired, lastUsedAt }) => [
      all ? `${by}/${name}` : name,
      agents.join(', ') || 'none',
      expired ? 'expired' : `in ${formatSpan(expiresAt - now)}`,
      lastUsedAt === null ? 'never' : `${formatSpan(now - lastUsedAt)} ago`,
    ]);
    return table([headings('NAME', 'AGENTS', 'EXPIRES', 'LAST USED'), ...rows]);
  });
}

async function revoke(name: string): Promise<void> {
  show(
    await connect().call('tokens.revoke', { name }),
    (token) => `Revoked ${token.by}'s token ${token.name}. Any of its asks that were open are cancelled.`,
  );
}

export function register(program: Command): void {
  const example = 'tokens create ci --ask scout';
  const tokens = define(program, 'tokens', 'let a script ask some agents, and do nothing else', example, 'tokens list');
  define(tokens, 'create <name>', 'make a token, and print it once', example, `${example} --ask builder --expires 7d`)
    .requiredOption('--ask <agent>', 'an agent that it may ask; may be repeated', addAgents)
    .option(
      '--expires <time>',
      `how long it works (default: ${DEFAULT_TOKEN_DAYS}d, at most ${limits.tokenDays}d)`,
      durationParser('--expires'),
    )
    .action(create);
  define(tokens, 'list', 'show your tokens, and when each was last used', 'tokens list')
    .option('--all', "everyone's, for the workspace's owner and admins")
    .action(list);
  const revokeHelp = "revoke a token, and cancel its open asks; an admin can name someone else's as OWNER/NAME";
  define(tokens, 'revoke <name>', revokeHelp, 'tokens revoke ci').action(revoke);
}
