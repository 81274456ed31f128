// Starts the host: creates its components and connects them.

import type { Socket } from 'node:net';
import type { Logger } from 'pino';
// CLI commands load these lazily. The host loads them now, because an upgrade may replace the files while it runs.
import '../client/memory-cipher.ts';
import './runtimes/acp/server.ts';
import { setMaxListeners } from 'node:events';
import { agentPath, type HostedAgent, isSandboxed, readAgent } from '../home/agents.ts';
import type { Home } from '../home/home.ts';
import { saveHostPath } from '../home/host-path.ts';
import { migrateHome } from '../home/migrate.ts';
import type { OwnerKeys } from '../home/pairing.ts';
import type { Settings } from '../home/settings.ts';
import { WilcoError } from '../protocol/errors.ts';
import { SECOND } from '../protocol/time.ts';
import { AnswerSender } from './answers/answer-sender.ts';
import { Outbox } from './answers/outbox.ts';
import { runHostCommand } from './commands/host-commands.ts';
import { runTaskCommand } from './commands/task-commands.ts';
import { AwakeClock } from './core/clock.ts';
import { ItemRunner } from './core/item-runner.ts';
import { createStoredValue, openRecords } from './core/records.ts';
import { type CreatedRuntime, createRuntime } from './create-runtime.ts';
import { Dispatcher } from './dispatcher.ts';
import { pruneReceived } from './files/received.ts';
import { reportActivity } from './link/activity.ts';
import { checkReplyIds } from './link/check-ids.ts';
import { Heartbeat, type HeartbeatReport } from './link/heartbeat.ts';
import { createIdentity } from './link/instance.ts';
import { isPaired } from './link/pair.ts';
import { RelayLink } from './link/relay-link.ts';
import { coreAddressesOf } from './memory/core-addresses.ts';
import { Reencryption } from './memory/reencryption.ts';
import { GitHubForges } from './pull-requests/github/forges.ts';
import { PullRequests } from './pull-requests/pull-requests.ts';
import { removeLeftWorktree } from './remove-left-worktree.ts';
import { writeLauncher } from './runtimes/environment.ts';
import { clearContextFiles } from './runtimes/exec.ts';
import { ProcessTracker } from './runtimes/process/process-tracker.ts';
import { removeSandboxesExcept } from './sandbox/removal.ts';
import { findAgentPlaces, openTrustedRepository } from './sandbox/trusted-repository.ts';
import type { RequestDeps } from './socket/requests.ts';
import { openSocket, serveSandbox } from './socket/server.ts';
import { StatusFiles } from './status-files.ts';
import { AgentTasks } from './tasks/agent-tasks.ts';
import { InPlaceOutbox } from './tasks/in-place-outbox.ts';
import type { Recording } from './tasks/in-place-turns.ts';
import { KnownRepositories, placesSchema } from './tasks/repositories.ts';
import { createTaskRelay } from './tasks/task-relay.ts';
import { Tasks, type TasksDeps } from './tasks/tasks.ts';
import { upgradeOldWork } from './tasks/upgrade.ts';
import { setChatRespondTo } from './terminal-chats/chat-commands.ts';
import { ChatRegistry } from './terminal-chats/chat-registry.ts';
import { HookHandler } from './terminal-chats/hooks.ts';
import { Owner } from './trust/owner.ts';

export interface HostOptions {
  home: Home;
  settings: Settings;
  log: Logger;
  /** The command that runs this wilco. */
  bin: string[];
}

export interface Host {
  /**
   * Resolves at the first accepted heartbeat, however long the relay is unreachable. Rejects if the relay refuses it.
   */
  ready: Promise<void>;
  /** Resolves if the host is unpaired or its owner is removed, once the host has closed itself. */
  accessEnded: Promise<void>;
  /** Gives running turns `graceMs` to finish and post, releases the rest, stops every runtime and ends the lease. */
  close(options: { graceMs: number }): Promise<void>;
}

/** How long a host that has lost its access lets git save the ended turns. Unsaved files stay in their worktrees. */
const SAVE_TIMEOUT_MS = 5 * SECOND;

function requireAgent(home: Home, pubkey: string): HostedAgent {
  const agent = readAgent(home, pubkey);
  if (agent) return agent;
  const fix = 'Restore it from a backup, or run `wilco agents remove` and add the agent again.';
  throw new WilcoError('not_found', `The agent's file ${agentPath(home, pubkey)} is missing. ${fix}`);
}

/** The caller holds the home's host lock. */
export async function startHost({ home, settings, log, bin }: HostOptions): Promise<Host> {
  if (!isPaired(home))
    throw new WilcoError('user_error', `The host in ${home.dir} has no owner. Run \`wilco host\` to pair it.`);
  migrateHome(home);
  writeLauncher(home, bin);
  saveHostPath(home);
  const clock = new AwakeClock();
  const processTracker = new ProcessTracker(home, clock, log);
  // Do this before claiming work. Otherwise a turn could run alongside processes left from its last attempt.
  await processTracker.stopLeftovers();
  // Records the host's own pid, so that a `wilco` command can recognise a runtime that is not recorded yet.
  await processTracker.refresh();
  clearContextFiles(home);
  pruneReceived(home);

  const link = new RelayLink(home);
  const owner = new Owner(home, log);
  const ownerKeys = (): OwnerKeys => owner.keys();
  const reencryption = new Reencryption({ home, connectAs: (agent) => link.as(agent), clock, log });
  const outbox = new Outbox(home, log);
  const status = new StatusFiles(home, log);
  status.recordProblem(null);
  status.recordFailingItems([]);
  const heartbeat = new Heartbeat({
    link,
    identity: createIdentity(home),
    leaseMs: settings.timers.lease,
    clock,
    log,
    onProblem: (problem) => status.recordProblem(problem),
  });
  const onChange = (): void => heartbeat.sendSoon();
  const relayTime = (): number => link.now();
  const loadAgent = (pubkey: string): HostedAgent => requireAgent(home, pubkey);
  const closing = new AbortController();
  const closed = new AbortController();
  // Each git that runs listens to it.
  setMaxListeners(0, closed.signal);
  const items = new ItemRunner({
    clock,
    log,
    closing: closing.signal,
    onChange: (all) => status.recordFailingItems(all),
  });
  const progress = { onProgress: (line: string): void => log.info(line), signal: closing.signal };
  /** For the agents whose runtimes are loaded. */
  const changes = new Map<string, CreatedRuntime['changes']>();
  const withTasksOf = (agent: string, work: (tasks: AgentTasks) => Promise<void>): Promise<void> =>
    dispatcher.withRuntime(agent, async () => {
      const found = changes.get(agent);
      if (found instanceof AgentTasks) await work(found);
    });
  const relay = createTaskRelay(link, (agent) => loadAgent(agent).key);
  const openRepository: TasksDeps['openRepository'] = (place) => openTrustedRepository(home, place, closed.signal);
  const inPlace = {
    outbox: new InPlaceOutbox({ folder: home.path('run', 'revisions'), relay, closed: closed.signal, log }),
    recordings: new Set<Recording>(),
  };
  const repositories = new KnownRepositories(
    createStoredValue(home.path('run', 'repositories.json'), placesSchema, log),
  );
  const tasks: Tasks = new Tasks({
    ownerKeys,
    relay,
    repositories,
    findAgentPlaces: () => findAgentPlaces(home),
    openRepository,
    countTurns: (task) => dispatcher.countTurns(task),
    removeWorktree: (agent, task) => withTasksOf(agent, (it) => it.removeEnded(task, closing.signal)),
    removeLeftWorktree: (place, task) =>
      removeLeftWorktree({ home, tasks, processTracker, clock, log }, place, task, closing.signal),
    closed: closed.signal,
    items,
    clock,
    log,
  });
  const forges = new GitHubForges({ githubUrl: settings.githubUrl, clock, env: process.env });
  const pullRequests = new PullRequests({
    tasks,
    forges,
    relay,
    repositories,
    pollMs: settings.githubPoll,
    items,
    clock,
  });
  const sendRevisions = (task: string): Promise<void> =>
    inPlace.outbox.send(task).then(() => tasks.sendRevisions(task));
  const answerSender = new AnswerSender({ link, outbox, loadAgent, ownerKeys, sendRevisions, clock, log });
  const { timers, reoffer, autonomy } = settings;
  const chats = new ChatRegistry({ home, ownerKeys, timers, reoffer, items, clock, log, onChange, relayTime });
  const dispatcher: Dispatcher = new Dispatcher(
    {
      ownerKeys,
      loadAgent,
      isSandboxedHere(pubkey) {
        const agent = readAgent(home, pubkey);
        return agent !== undefined && isSandboxed(agent);
      },
      createRuntime(agent, events) {
        const { pubkey } = agent.key;
        const serve = (socket: Socket): void => serveSandbox(requestDeps, pubkey, socket);
        const made = createRuntime(
          { home, link, tasks, inPlace, processTracker, clock, log, onChange, serve },
          agent,
          events,
        );
        changes.set(pubkey, made.changes);
        return made.runtime;
      },
      onStoppedTurn: ({ task }) =>
        void sendRevisions(task).catch((err) => log.debug({ err }, 'A revision is sent later.')),
      afterHalt: () => tasks.sweepBriefly(),
      onRemovedInTurn: (agent) => status.recordRemovedInTurn(agent),
      removeSandboxesExcept: (agents) => removeSandboxesExcept(home, agents),
      answerSender,
      sendSteps: (agent, report) => link.call('steps', () => report, { agent }),
      closed: closed.signal,
      clock,
      log,
      onChange,
      records: openRecords(home, log),
      relayTime,
      runHostCommand(command) {
        if (command.action === 'admit') return setChatRespondTo({ chats, heartbeat }, command.event.content);
        return runTaskCommand(tasks, pullRequests, command) ?? runHostCommand(home, command, progress);
      },
      idleMs: settings.idle,
      recovery: settings.recovery,
    },
    outbox.list(),
  );
  void reportActivity(
    { turns: () => dispatcher.activity(), send: (turns) => link.call('activity', () => ({ turns })), clock, log },
    closing.signal,
  );
  await chats.tick();
  void chats.watch(timers.lease / 3, closing.signal);
  function report(): HeartbeatReport {
    const keys = ownerKeys();
    return {
      ...dispatcher.report(),
      ownerKey: keys.current,
      coreMemory: coreAddressesOf(dispatcher.awakeAgents(), keys),
      chats: chats.report(),
    };
  }

  const requestDeps: RequestDeps = {
    chats,
    hooks: new HookHandler({ chats, heartbeat, autonomy, relayTime }),
    heartbeat,
    home,
    link,
    loadAgent,
    ownerKeys,
    runningTurns: (agent) => dispatcher.runningTurns(agent),
    changesOf: (agent) => changes.get(agent),
    log,
  };
  const socket = await openSocket(requestDeps);

  let hasBeenAccepted = false;
  function onFirstAccepted(): void {
    hasBeenAccepted = true;
    status.recordAccepted();
    void tasks.watch(closing.signal);
    void pullRequests.watch(closing.signal);
    void inPlace.outbox.watch(items, clock, closing.signal);
    upgradeOldWork(
      { findAgentPlaces: () => findAgentPlaces(home), openRepository, withTasksOf, relay, clock, log },
      closing.signal,
    ).catch((err) => log.error({ err }, 'Cannot look for the work of an earlier release.'));
  }

  async function close({ graceMs }: { graceMs: number }): Promise<void> {
    closing.abort();
    await dispatcher.drain(graceMs);
    socket.close();
    answerSender.close();
    closed.abort();
    await heartbeat.goodbye(report());
    clock.close();
  }

  let closeForGood: () => void;
  const accessEnded = new Promise<void>((resolve) => {
    closeForGood = () => resolve(close({ graceMs: 0 }));
  });
  const ready = heartbeat.start({
    report,
    apply(sent, reply) {
      checkReplyIds(reply);
      if (reply.ownerHistory) owner.follow(reply.ownerHistory);
      dispatcher.apply(sent, reply);
      chats.apply(sent.chats ?? [], reply.chats);
      void reencryption.runIfDue(owner.pairing());
      if (!hasBeenAccepted) onFirstAccepted();
    },
    onRelayUnreachable: () => dispatcher.onRelayUnreachable(),
    onAccessEnded(refusal) {
      status.recordAccessEnded(refusal);
      // Closed first, so that no chat's hook gets another nudge.
      socket.close();
      clock.after(SAVE_TIMEOUT_MS, () => closed.abort());
      closeForGood();
    },
  });
  return { ready, accessEnded, close };
}
