import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { fetchAgentLogs } from '../../client/hosting.ts';
import type { Wilco } from '../../client/wilco.ts';
import { type LogsQuery, readAgentLogs } from '../../home/agent-logs.ts';
import { type LogsPage, logsPageSchema, readLogsPage } from '../../home/follow-logs.ts';
import { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { jsonOf, tagValue } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { SECOND } from '../../protocol/time.ts';
import { define } from '../help.ts';
import { integerParser } from '../input.ts';
import { findLocalAgent } from '../local-agent.ts';
import { note, show } from '../output.ts';
import { keepTrying } from '../retry.ts';
import { connect } from '../session.ts';

const LOCAL_PAUSE_MS = SECOND / 4;
/** Each read from another host is a command that the relay stores, so a quiet agent is read less and less often. */
const REMOTE_PAUSE_MS = { least: SECOND, most: 30 * SECOND };

async function* followLocal({ name }: AgentView, query: LogsQuery): AsyncGenerator<string> {
  const home = new Home();
  for (let after: LogsQuery['after'] = null; ; await sleep(LOCAL_PAUSE_MS)) {
    const { text, position } = readLogsPage(home, name, { ...query, after });
    after = position;
    yield text;
  }
}

/** Fails at once if the first read does. After that it outlasts a host that is offline or restarting. */
async function* followRemote(wilco: Wilco, { pubkey }: AgentView, query: LogsQuery): AsyncGenerator<string> {
  const read = async (after: LogsQuery['after']): Promise<LogsPage> =>
    jsonOf(logsPageSchema).parse(await fetchAgentLogs(wilco, pubkey, { ...query, after }));
  let page = await read(null);
  let hint = new AbortController();
  wilco.subscribe({
    filters: [{ kinds: [Kind.stepsHint] }],
    onEvent: (event) => tagValue(event, 'agent') === pubkey && hint.abort(),
    // The next read reports what is wrong.
    onError: () => hint.abort(),
  });

  for (let pause = REMOTE_PAUSE_MS.least, isFailing = false; ; ) {
    yield page.text;
    pause = page.text || hint.signal.aborted ? REMOTE_PAUSE_MS.least : Math.min(2 * pause, REMOTE_PAUSE_MS.most);
    hint = new AbortController();
    const due = AbortSignal.any([hint.signal, AbortSignal.timeout(pause)]);
    await Promise.all([once(due, 'abort'), sleep(REMOTE_PAUSE_MS.least)]);
    const { position } = page;
    try {
      page = await keepTrying(() => read(position));
      isFailing = false;
    } catch (error) {
      if (!(error instanceof WilcoError && error.code === 'error')) throw error;
      if (!isFailing) note(`${error.message} Still following.`);
      isFailing = true;
      page = { text: '', position };
    }
  }
}

async function logs(
  handle: string,
  { lines = 100, turn, follow }: { lines?: number; turn?: string; follow?: boolean },
): Promise<void> {
  const wilco = connect();
  const agent = await wilco.call('agents.get', { name: handle });
  // A message's id is accepted too, because that is the id that people usually have.
  const asks = turn === undefined ? [] : (await wilco.call('deliveries', { id: turn })).deliveries;
  const query = { lines, turn: asks.find(({ to }) => to === agent.name)?.id ?? turn };
  // Logs matter most when the host is down, so local logs are read straight from disk.
  const isLocal = (await findLocalAgent(wilco, agent)) !== undefined;
  if (follow) {
    for await (const text of isLocal ? followLocal(agent, query) : followRemote(wilco, agent, query))
      if (text !== '') show({ name: agent.name, logs: text }, (safe) => safe.logs.replace(/\n$/, ''));
    return;
  }
  const text = isLocal
    ? readAgentLogs(new Home(), agent.name, query)
    : await fetchAgentLogs(wilco, agent.pubkey, query);
  show({ ...agent, logs: text }, (safe) => safe.logs.trimEnd() || `${safe.name} has no logs yet.`);
}

export function registerLogs(agents: Command): void {
  define(
    agents,
    'logs <name>',
    "show an agent's standard error and the transcripts of its turns, with each tool's output",
    'agents logs scout',
    'agents logs scout --follow',
    'agents logs scout --turn 3fa2b1c4',
  )
    .option('--lines <n>', 'how many lines to show, from the end (default: 100)', integerParser('--lines', 1, 10_000))
    .option('--turn <id>', 'show only the transcript for this message or delivery')
    .option('--follow', 'keep printing what is added, until Ctrl-C')
    .action(logs);
}
