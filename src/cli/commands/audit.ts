import type { Command } from 'commander';
import type { AuditEntry } from '../../protocol/audit.ts';
import { hex64 } from '../../protocol/event.ts';
import { limits } from '../../protocol/limits.ts';
import { define } from '../help.ts';
import { integerParser, optionParser, parseHandleArgument, parsePastTime } from '../input.ts';
import { note, show } from '../output.ts';
import { connect } from '../session.ts';
import { headings, table } from '../text/layout.ts';

const DEFAULT_LIMIT = 100;
const MAX_LIMIT = 100_000;

interface AuditOptions {
  person?: string;
  since?: number;
  limit?: number;
}

/** With the year, because the trail is kept for ever. */
function localDateTime(at: number): string {
  const date = new Date(at);
  const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((part) => `${part}`.padStart(2, '0'));
  return `${day.join('-')} ${date.toTimeString().slice(0, 8)}`;
}

const auditTable = (entries: AuditEntry[]): string[] =>
  table([headings('WHEN', 'WHAT'), ...entries.map(({ at, text }) => [localDateTime(at), text])]);

async function showAudit({ person, since, limit = DEFAULT_LIMIT }: AuditOptions): Promise<void> {
  const wilco = connect();
  const entries: AuditEntry[] = [];
  let hasMore = true;
  while (hasMore && entries.length < limit) {
    const page = await wilco.call('audit.list', {
      person,
      since,
      beforeSeq: entries.at(-1)?.seq,
      limit: Math.min(limit - entries.length, limits.eventsPerFilter),
    });
    entries.push(...page.entries);
    hasMore = page.hasMore;
  }
  const empty = person === undefined && since === undefined ? 'The audit trail is empty.' : 'No entry matches.';
  show(entries, (safe) => (safe.length > 0 ? auditTable(safe) : empty));
  if (hasMore) note('There are older entries. To see them, raise --limit.');
}

export function register(program: Command): void {
  define(
    program,
    'audit',
    'show who changed the members, roles, invites, hosts and agents, and when',
    'audit',
    'audit --person bo --since 7d',
    'audit --limit 10000 --json',
  )
    .option(
      '--person <handle>',
      'only what was done by or to this person, or to their agents, hosts and invites',
      optionParser('--person', (text) => hex64.safeParse(text).data ?? parseHandleArgument(text)),
    )
    .option(
      '--since <time>',
      'only from this time on, such as 12h or 2026-03-01',
      optionParser('--since', (text) => parsePastTime(text, Date.now())),
    )
    .option(
      '--limit <n>',
      `how many of the newest entries to show (default: ${DEFAULT_LIMIT})`,
      integerParser('--limit', 1, MAX_LIMIT),
    )
    .action(showAudit);
}
