// Each thread has its own ACP session, which survives the process if the runtime can resume it.
import { existsSync, renameSync } from 'node:fs';
import type {
  AgentCapabilities,
  ClientContext,
  InitializeResponse,
  LoadSessionResponse,
  NewSessionRequest,
  NewSessionResponse,
  ResumeSessionResponse,
} from '@agentclientprotocol/sdk';
import { writeJsonInPlace } from '../../../home/files.ts';
import { SECOND } from '../../../protocol/time.ts';
import { sleep } from '../../core/clock.ts';
import type { TranscriptWriter } from '../../core/log-files.ts';
import { createStoredValue, type StoredValue } from '../../core/records.ts';
import { workDirectoryOf } from '../../worktrees/layout.ts';
import { mcpServersOf } from '../environment.ts';
import type { RuntimeDeps } from '../process/process.ts';
import type { BriefedTurn } from '../runtime.ts';
import type { Background } from './background/background.ts';
import { toRuntimeFailure } from './errors.ts';
import { setAskingMode, setModelAndEffort } from './options.ts';
import { type Quirks, quirksOf } from './quirks.ts';
import { createSessionRecord, pruneSessions, recordResume, type Session, sessionSchema } from './session-record.ts';
import { SessionCommands } from './slash-commands.ts';

/** Codex's name for logging in with an API key. */
const API_KEY_METHOD = 'api-key';
/** Each open session can cost a process, and a busy agent's runtime never goes to sleep to free them. */
const MAX_IDLE_SESSIONS = 16;
/** After this many consecutive failed turns a session is treated as broken, whatever the errors say. */
const MAX_FAILURES = 2;
/** A replay may continue after `session/load` returns. It is over when no update has come for this long. */
const REPLAY_QUIET_MS = SECOND / 5;

/**
 * Once a thread's session may have seen the owner's memory, other people's turns use a second session. Turns
 * that show external text always have their own.
 */
const slotOf = ({ thread, briefing }: BriefedTurn): string =>
  briefing?.needsSeparateSession ? `${thread}-${briefing.showsExternalText ? 'external' : 'others'}` : thread;

export class Sessions {
  readonly quirks: Quirks;
  readonly commands: SessionCommands;
  readonly #background: Background;
  readonly #agent: ClientContext;
  readonly #capabilities: AgentCapabilities;
  readonly #acceptsApiKey: boolean;
  readonly #deps: RuntimeDeps;
  readonly #dir: string;
  /** The open sessions that no turn is using, by slot, least recently used first. */
  readonly #idle = new Map<string, Session>();
  /** For each session that is loading: whether it has had an update since the last check. */
  readonly #replaying = new Map<string, boolean>();
  /** What the runtime said of each open session when it opened. */
  readonly #opened = new Map<string, NewSessionResponse>();
  /** Sessions that no thread uses any more, and that are closed once their background work is done. */
  readonly #retired = new Set<Session>();

  constructor(agent: ClientContext, handshake: InitializeResponse, deps: RuntimeDeps, background: Background) {
    const { agentCapabilities, authMethods, agentInfo } = handshake;
    this.quirks = quirksOf(agentInfo?.name);
    this.commands = new SessionCommands(deps);
    this.#background = background;
    this.#agent = agent;
    this.#capabilities = agentCapabilities ?? {};
    this.#acceptsApiKey = authMethods?.some(({ id }) => id === API_KEY_METHOD) ?? false;
    this.#deps = deps;
    this.#dir = deps.home.path('sessions', deps.agent.key.pubkey);
    pruneSessions(this.#dir);
  }

  get canResume(): boolean {
    return Boolean(this.#capabilities.sessionCapabilities?.resume || this.#capabilities.loadSession);
  }

  get acceptsImages(): boolean {
    return Boolean(this.#capabilities.promptCapabilities?.image);
  }

  get mcpCapabilities(): AgentCapabilities['mcpCapabilities'] {
    return this.#capabilities.mcpCapabilities;
  }

  bannerOf({ id }: Session): string | undefined {
    return this.quirks.bannerOf?.(this.#opened.get(id)?._meta);
  }

  /** A slash command may have changed the mode. If it cannot be changed back, the session is not used again. */
  async restoreMode(session: Session): Promise<void> {
    const { modes, configOptions, sessionId } = this.#opened.get(session.id) ?? { sessionId: session.id };
    try {
      if (modes && this.quirks.startsInAskingMode)
        await this.#agent.request('session/set_mode', { sessionId, modeId: modes.currentModeId });
      await this.#setMode({
        sessionId,
        modes: modes && { ...modes, currentModeId: '' },
        configOptions: configOptions?.map((it) => (it.type === 'select' ? { ...it, currentValue: '' } : it)),
      });
    } catch (err) {
      this.#deps.log.warn({ err }, "Cannot restore a session's mode, so the session is replaced.");
      session.failures = MAX_FAILURES;
    }
  }

  /** For a change between turns. A session that a turn is using is saved when that ends. */
  save(session: Session): void {
    for (const [slot, idle] of this.#idle) if (idle === session) this.#file(slot).write(session);
  }

  /** Returns whether the update is part of a session's replay. */
  recordUpdate(id: string): boolean {
    if (this.#replaying.has(id)) this.#replaying.set(id, true);
    return this.#replaying.has(id);
  }

  /** Runs `work` in the thread's session. If the session turns out to be broken, retries once in a new session. */
  async use<Result>(
    turn: BriefedTurn,
    note: TranscriptWriter,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    const cwd = workDirectoryOf(this.#deps.agent, turn.task);
    const session = (await this.#find(turn, cwd, note)) ?? (await this.#open(turn, cwd));
    try {
      return await this.#runIn(turn, session, work);
    } catch (error) {
      const { kind, message } = toRuntimeFailure(error);
      if (kind !== 'session') throw error;
      note('session', `replaced, since ${message}`);
      this.#idle.delete(slotOf(turn));
      this.#close(session);
      return this.#runIn(turn, await this.#open(turn, cwd), work);
    }
  }

  /** Runs `work` in a temporary session that has no thread and none of Wilco's tools. */
  async useTemporary<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    const { cwd } = this.#deps.executor;
    const opened = await this.#create({ cwd, mcpServers: [] });
    const session = createSessionRecord(opened.sessionId, cwd, 0);
    try {
      await this.#configure(session.id, opened);
      return await work(session);
    } finally {
      this.#close(session);
    }
  }

  async #runIn<Result>(
    turn: BriefedTurn,
    session: Session,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await work(session);
    } catch (error) {
      if (['other', 'session', 'refused'].includes(toRuntimeFailure(error).kind)) session.failures++;
      throw error;
    } finally {
      this.#idle.set(slotOf(turn), session);
      this.#file(slotOf(turn)).write(session);
      for (const retired of [...this.#retired]) this.#close(retired);
      if (this.#capabilities.sessionCapabilities?.close) this.#closeOldest();
    }
  }

  async #find(turn: BriefedTurn, cwd: string, note: TranscriptWriter): Promise<Session | undefined> {
    const { thread, rotation } = turn;
    const slot = slotOf(turn);
    if (turn.briefing?.takesOverSession) this.#move(thread, slot);
    const open = this.#idle.get(slot);
    this.#idle.delete(slot);
    const session = open ?? (this.canResume ? this.#file(slot).read() : undefined);
    const isElsewhere = session?.cwd !== cwd || turn.isNewWorktree;
    if (!session || session.rotation !== rotation || isElsewhere || session.failures >= MAX_FAILURES) {
      if (open) this.#close(open);
      return undefined;
    }
    if (open) return open;
    try {
      await this.#configure(session.id, await this.#resume(thread, session));
      recordResume(session);
      note('session', `resumed ${session.id}`);
      return session;
    } catch (error) {
      const { kind, message } = toRuntimeFailure(error);
      if (kind === 'login' || kind === 'quota') throw error;
      note('session', `not resumed, since ${message}`);
      return undefined;
    }
  }

  #move(from: string, to: string): void {
    const open = this.#idle.get(from);
    if (!this.#idle.has(to) && open && this.#idle.delete(from)) this.#idle.set(to, open);
    if (existsSync(this.#pathOf(from)) && !existsSync(this.#pathOf(to)))
      renameSync(this.#pathOf(from), this.#pathOf(to));
  }

  async #resume(thread: string, { id, cwd }: Session): Promise<ResumeSessionResponse> {
    const { executor, agent, clock } = this.#deps;
    const request = {
      sessionId: id,
      cwd,
      mcpServers: mcpServersOf(executor.launcher, agent, thread),
      _meta: this.quirks.sessionMeta,
    };
    this.#makeRoom();
    if (this.#capabilities.sessionCapabilities?.resume) return this.#agent.request('session/resume', request);
    this.#replaying.set(id, false);
    try {
      const loaded: LoadSessionResponse = await this.#agent.request('session/load', request);
      do {
        this.#replaying.set(id, false);
        await sleep(clock, REPLAY_QUIET_MS);
      } while (this.#replaying.get(id));
      return loaded;
    } finally {
      this.#replaying.delete(id);
    }
  }

  async #open(turn: BriefedTurn, cwd: string): Promise<Session> {
    const { thread, rotation } = turn;
    const { executor, agent } = this.#deps;
    const opened = await this.#create({ cwd, mcpServers: mcpServersOf(executor.launcher, agent, thread) });
    await this.#configure(opened.sessionId, opened);
    const session = createSessionRecord(opened.sessionId, cwd, rotation);
    this.#file(slotOf(turn)).write(session);
    return session;
  }

  /**
   * Codex uses an API key from its environment only after `authenticate`. If that fails too, report the first error.
   */
  async #create(given: NewSessionRequest): Promise<NewSessionResponse> {
    const request = { ...given, _meta: this.quirks.sessionMeta };
    this.#makeRoom();
    try {
      return await this.#agent.request('session/new', request);
    } catch (error) {
      if (toRuntimeFailure(error).kind !== 'login' || !this.#acceptsApiKey) throw error;
      await this.#agent.request('authenticate', { methodId: API_KEY_METHOD }).catch(() => Promise.reject(error));
      return this.#agent.request('session/new', request);
    }
  }

  /** Resumed sessions need this too, because some runtimes forget the mode. */
  async #configure(sessionId: string, opened: ResumeSessionResponse | null): Promise<void> {
    const session = { ...opened, sessionId };
    this.#opened.set(sessionId, session);
    await setModelAndEffort(this.#agent, session, this.#deps.agent);
    await this.#setMode(session);
  }

  #setMode(session: NewSessionResponse): Promise<void> {
    const initial = this.#opened.get(session.sessionId)?.modes?.currentModeId;
    return setAskingMode(this.#agent, session, this.quirks.modesFor?.(this.#deps.agent, initial));
  }

  #pathOf(slot: string): string {
    return `${this.#dir}/${slot}.json`;
  }

  #file(slot: string): StoredValue<Session> {
    return createStoredValue(this.#pathOf(slot), sessionSchema, this.#deps.log, writeJsonInPlace);
  }

  #isBusy({ id }: Session): boolean {
    return this.#background.get(id)?.isBusy ?? false;
  }

  /** If the runtime is about to end its other sessions, they must be loaded again before their next turns. */
  #makeRoom(): void {
    if (!this.quirks.hasOneSession) return;
    for (const { id } of this.#idle.values()) this.#forget(id);
    this.#idle.clear();
  }

  #closeOldest(): void {
    const closable = [...this.#idle].filter(([, session]) => !this.#isBusy(session));
    for (const [slot, session] of closable.slice(0, -MAX_IDLE_SESSIONS)) {
      this.#idle.delete(slot);
      this.#close(session);
    }
  }

  #forget(id: string): void {
    this.#background.forget(id);
    this.commands.forget(id);
    this.#opened.delete(id);
  }

  #close(session: Session): void {
    const { id } = session;
    this.#retired.add(session);
    if (this.#isBusy(session)) return;
    this.#retired.delete(session);
    this.#forget(id);
    if (!this.#capabilities.sessionCapabilities?.close) return;
    this.#agent
      .request('session/close', { sessionId: id })
      .catch((err) => this.#deps.log.warn({ err }, 'Cannot close a session.'));
  }
}
