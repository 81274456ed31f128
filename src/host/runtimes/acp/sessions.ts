// One ACP session serves one thread, and outlasts its process where the runtime can resume it.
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
import type { Note } from '../../core/log-files.ts';
import { type Kept, keptIn } from '../../core/records.ts';
import { directoryOf } from '../../worktrees/worktrees.ts';
import { mcpServersOf } from '../environment.ts';
import type { RuntimeParts } from '../process/process.ts';
import type { BriefedTurn } from '../runtime.ts';
import { chooseAskingMode, chooseModel } from './options.ts';
import { newSession, pruneSessions, type Session, sessionSchema } from './record.ts';
import { failureOf } from './turn.ts';

/** Codex's name for logging in by a key. */
const BY_KEY = 'api-key';
/** A session can cost a process, and a busy agent never sleeps. */
const KEPT_SESSIONS = 16;
/** A session in which this many turns in a row have failed is taken to be broken, whatever the errors say. */
const FAILURES = 2;
/** A replay may go on after `session/load` is answered. It is over when there has been no update for this long. */
const REPLAY_GAP = SECOND / 5;

/** A thread has a second session for others' turns, once the first may know the owner's memory. */
const slotOf = ({ thread, briefing }: BriefedTurn): string => (briefing?.isApart ? `${thread}-others` : thread);

export class Sessions {
  readonly #agent: ClientContext;
  readonly #can: AgentCapabilities;
  readonly #takesKey: boolean;
  readonly #parts: RuntimeParts;
  readonly #dir: string;
  /** The open sessions that no turn is using, by slot, the longest unused first. */
  readonly #resting = new Map<string, Session>();
  /** The sessions that are being loaded, and that have had an update since they were last looked at. */
  readonly #replaying = new Map<string, boolean>();

  constructor(agent: ClientContext, { agentCapabilities, authMethods }: InitializeResponse, parts: RuntimeParts) {
    this.#agent = agent;
    this.#can = agentCapabilities ?? {};
    this.#takesKey = authMethods?.some(({ id }) => id === BY_KEY) ?? false;
    this.#parts = parts;
    this.#dir = parts.home.path('sessions', parts.agent.key.pubkey);
    pruneSessions(this.#dir);
  }

  get canResume(): boolean {
    return Boolean(this.#can.sessionCapabilities?.resume || this.#can.loadSession);
  }

  get takesImages(): boolean {
    return Boolean(this.#can.promptCapabilities?.image);
  }

  noteUpdate(id: string): void {
    if (this.#replaying.has(id)) this.#replaying.set(id, true);
  }

  /** Lends a thread's session to one turn. A session that proves broken is replaced, once. */
  async use<Result>(turn: BriefedTurn, note: Note, work: (session: Session) => Promise<Result>): Promise<Result> {
    const cwd = await directoryOf(this.#parts.agent, turn.thread);
    const session = (await this.#find(turn, cwd, note)) ?? (await this.#open(turn, cwd));
    try {
      return await this.#lend(turn, session, work);
    } catch (error) {
      const { fault, message } = failureOf(error);
      if (fault !== 'session') throw error;
      note('session', `replaced, since ${message}`);
      this.#resting.delete(slotOf(turn));
      this.#close(session);
      return this.#lend(turn, await this.#open(turn, cwd), work);
    }
  }

  /** Lends a session that belongs to no thread, and has no tools of Wilco's. */
  async useScratch<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    const { cwd } = this.#parts.agent;
    const opened = await this.#create({ cwd, mcpServers: [] });
    const session = newSession(opened.sessionId, cwd, 0);
    try {
      await this.#prepare(session.id, opened);
      return await work(session);
    } finally {
      this.#close(session);
    }
  }

  async #lend<Result>(
    turn: BriefedTurn,
    session: Session,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await work(session);
    } catch (error) {
      if (['other', 'session'].includes(failureOf(error).fault)) session.failures++;
      throw error;
    } finally {
      this.#resting.set(slotOf(turn), session);
      this.#file(slotOf(turn)).write(session);
      if (this.#can.sessionCapabilities?.close) this.#closeOldest();
    }
  }

  async #find(turn: BriefedTurn, cwd: string, note: Note): Promise<Session | undefined> {
    const { thread, rotation } = turn;
    const slot = slotOf(turn);
    const open = this.#resting.get(slot);
    this.#resting.delete(slot);
    const session = open ?? (this.canResume ? this.#file(slot).read() : undefined);
    if (!session || session.rotation !== rotation || session.cwd !== cwd || session.failures >= FAILURES) {
      if (open) this.#close(open);
      return undefined;
    }
    if (open) return open;
    try {
      await this.#prepare(session.id, await this.#resume(thread, session));
      note('session', `resumed ${session.id}`);
      return session;
    } catch (error) {
      const { fault, message } = failureOf(error);
      if (fault === 'login' || fault === 'quota') throw error;
      note('session', `not resumed, since ${message}`);
      return undefined;
    }
  }

  async #resume(thread: string, { id, cwd }: Session): Promise<ResumeSessionResponse> {
    const { home, agent, clock } = this.#parts;
    const request = { sessionId: id, cwd, mcpServers: mcpServersOf(home, agent, thread) };
    if (this.#can.sessionCapabilities?.resume) return this.#agent.request('session/resume', request);
    const loaded: LoadSessionResponse = await this.#agent.request('session/load', request);
    do {
      this.#replaying.set(id, false);
      await sleep(clock, REPLAY_GAP);
    } while (this.#replaying.get(id));
    this.#replaying.delete(id);
    return loaded;
  }

  async #open(turn: BriefedTurn, cwd: string): Promise<Session> {
    const { thread, rotation } = turn;
    const { home, agent } = this.#parts;
    const opened = await this.#create({ cwd, mcpServers: mcpServersOf(home, agent, thread) });
    await this.#prepare(opened.sessionId, opened);
    const session = newSession(opened.sessionId, cwd, rotation);
    this.#file(slotOf(turn)).write(session);
    return session;
  }

  /** Codex uses a key in its environment only once it is told to. If there is none, the first error is the one to show. */
  async #create(request: NewSessionRequest): Promise<NewSessionResponse> {
    try {
      return await this.#agent.request('session/new', request);
    } catch (error) {
      if (failureOf(error).fault !== 'login' || !this.#takesKey) throw error;
      await this.#agent.request('authenticate', { methodId: BY_KEY }).catch(() => Promise.reject(error));
      return this.#agent.request('session/new', request);
    }
  }

  /** A resumed session needs this as much as a new one, since some runtimes forget its mode. */
  async #prepare(sessionId: string, opened: ResumeSessionResponse | null): Promise<void> {
    const session = { ...opened, sessionId };
    await chooseModel(this.#agent, session, this.#parts.agent);
    await chooseAskingMode(this.#agent, session);
  }

  #file(slot: string): Kept<Session> {
    return keptIn(`${this.#dir}/${slot}.json`, sessionSchema, this.#parts.log, writeJsonInPlace);
  }

  #closeOldest(): void {
    for (const [slot, session] of [...this.#resting].slice(0, -KEPT_SESSIONS)) {
      this.#resting.delete(slot);
      this.#close(session);
    }
  }

  #close({ id }: Session): void {
    if (!this.#can.sessionCapabilities?.close) return;
    this.#agent
      .request('session/close', { sessionId: id })
      .catch((err) => this.#parts.log.warn({ err }, 'Cannot close a session.'));
  }
}
