// Puts the host together from its parts.

import type { Logger } from 'pino';
import { z } from 'zod';
// A command loads these at their first use. By then an upgrade may have replaced a running host's files.
import '../client/memory-cipher.ts';
import './runtimes/acp/server.ts';
import { agentPath, type HostedAgent, readAgent } from '../home/agents.ts';
import { readJson, writeJson } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { saveHostPath } from '../home/host-path.ts';
import { saveHostTrouble } from '../home/host-trouble.ts';
import { migrateHome } from '../home/migrate.ts';
import type { Settings } from '../home/settings.ts';
import { WilcoError } from '../protocol/errors.ts';
import { randomHex } from '../protocol/keys.ts';
import { AnswerSender } from './answers/answer-sender.ts';
import { Outbox } from './answers/outbox.ts';
import { carryOutForHost } from './commands/host-commands.ts';
import { AwakeClock } from './core/clock.ts';
import { recordsIn } from './core/records.ts';
import { Dispatcher, type DispatcherParts } from './dispatcher.ts';
import { pruneReceived } from './files/received.ts';
import { reportActivity } from './link/activity.ts';
import { checkIds } from './link/check-ids.ts';
import { Heartbeat, type HeartbeatParts, type HeartbeatReport } from './link/heartbeat.ts';
import { pairedOwner } from './link/pair.ts';
import { RelayLink } from './link/relay-link.ts';
import { AcpRuntime } from './runtimes/acp/runtime.ts';
import { writeLauncher } from './runtimes/environment.ts';
import { clearContextFiles, ExecRuntime } from './runtimes/exec.ts';
import { inWorktrees } from './runtimes/in-worktrees.ts';
import { ProcessTracker } from './runtimes/process/process-tracker.ts';
import { withBriefing } from './runtimes/with-briefing.ts';
import { openSocket } from './socket/server.ts';
import { Chats } from './terminal-chats/chats.ts';
import { Hooks } from './terminal-chats/hooks.ts';
import { admit } from './terminal-chats/orders.ts';

export interface HostOptions {
  home: Home;
  settings: Settings;
  log: Logger;
  /** The command that runs this wilco. */
  bin: string[];
}

export interface Host {
  /** Resolves at the first accepted heartbeat, however long the relay is away. Rejects if the relay refuses it. */
  ready: Promise<void>;
  /** Gives running turns `graceMs` to finish and post, releases the rest, ends every runtime and says goodbye. */
  close(options: { graceMs: number }): Promise<void>;
}

const runtimes = { acp: AcpRuntime, exec: ExecRuntime };

/** Names this run, and the one before it, whose lease need not be waited out. */
function newIdentity(home: Home): HeartbeatParts['identity'] {
  const path = home.path('run', 'instance.json');
  const replaces = readJson(path, z.string()) ?? null;
  const instance = randomHex(16);
  writeJson(path, instance);
  return { instance, replaces };
}

function requireAgent(home: Home, pubkey: string): HostedAgent {
  const agent = readAgent(home, pubkey);
  if (agent) return agent;
  const fix = 'Restore it from a backup, or run `wilco agents remove` and add the agent again.';
  throw new WilcoError('not_found', `The agent's file ${agentPath(home, pubkey)} is missing. ${fix}`);
}

/** The caller holds the home's host lock. */
export async function startHost({ home, settings, log, bin }: HostOptions): Promise<Host> {
  const owner = pairedOwner(home);
  if (!owner) throw new WilcoError('user_error', `The host in ${home.dir} has no owner. \`wilco host\` pairs it.`);
  migrateHome(home);
  writeLauncher(home, bin);
  saveHostPath(home);
  const clock = new AwakeClock();
  const processTracker = new ProcessTracker(home, clock, log);
  // Before any work is claimed, or a turn could run beside the remains of its last attempt.
  await processTracker.endLeftovers();
  // This puts the host on record, by which a command knows a runtime that is not on it yet.
  await processTracker.take();
  clearContextFiles(home);
  pruneReceived(home);

  const link = new RelayLink(home);
  const outbox = new Outbox(home, log);
  const onTrouble = (trouble: string | null): void => {
    try {
      saveHostTrouble(home, trouble);
    } catch (err) {
      log.error({ err }, 'Cannot leave word for `wilco status`.');
    }
  };
  onTrouble(null);
  const heartbeat = new Heartbeat({
    link,
    identity: newIdentity(home),
    leaseMs: settings.timers.lease,
    clock,
    log,
    onTrouble,
  });
  const onChange = (): void => heartbeat.hurry();
  const relayTime = (): number => link.now();
  const loadAgent = (pubkey: string): HostedAgent => requireAgent(home, pubkey);
  const makeRuntime: DispatcherParts['makeRuntime'] = (agent, onDeath) => {
    const parts = { agent, home, processTracker, clock, log: log.child({ agent: agent.name }), onChange, onDeath };
    const runtime = withBriefing(new runtimes[agent.runtime.type](parts), parts, link.as(agent.key));
    return agent.worktree ? inWorktrees(runtime, parts) : runtime;
  };
  const closing = new AbortController();
  const watch = { onProgress: (line: string): void => log.info(line), signal: closing.signal };
  const answerSender = new AnswerSender({ link, outbox, loadAgent, clock, log });
  const { timers, reoffer, autonomy } = settings;
  const chats = new Chats({ home, owner, timers, reoffer, clock, log, onChange, relayTime });
  const dispatcher = new Dispatcher(
    {
      owner,
      loadAgent,
      makeRuntime,
      answerSender,
      clock,
      log,
      onChange,
      records: recordsIn(home, log),
      relayTime,
      carryOutForHost: (command) =>
        command.action === 'admit'
          ? admit({ chats, heartbeat }, command.event.content)
          : carryOutForHost(home, command, watch),
      idleMs: settings.idle,
      recovery: settings.recovery,
    },
    outbox.list(),
  );
  void reportActivity(
    { turns: () => dispatcher.activity(), send: (turns) => link.call('activity', () => ({ turns })), clock, log },
    closing.signal,
  );
  await chats.review();
  void chats.watch(timers.lease / 3, closing.signal);
  const report = (): HeartbeatReport => ({ ...dispatcher.report(), chats: chats.report() });

  const socket = await openSocket({
    chats,
    hooks: new Hooks({ chats, heartbeat, autonomy, relayTime }),
    heartbeat,
    home,
    link,
    loadAgent,
    runningTurns: (agent) => dispatcher.runningTurns(agent),
    log,
  });

  return {
    ready: heartbeat.start({
      report,
      apply(sent, reply) {
        checkIds(reply);
        dispatcher.apply(sent, reply);
        chats.apply(sent.chats ?? [], reply.chats);
      },
      noteRelayAway: () => dispatcher.noteRelayAway(),
    }),
    async close({ graceMs }) {
      closing.abort();
      await dispatcher.drain(graceMs);
      socket.close();
      answerSender.close();
      await heartbeat.goodbye(report());
      clock.close();
    },
  };
}
