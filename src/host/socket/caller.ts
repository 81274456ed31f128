// Which of an agent's turns a request on the local socket belongs to.
import type { HostedAgent } from '../../home/agents.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Turn } from '../../protocol/internal.ts';

export class Caller {
  readonly agent: HostedAgent;
  /** The running turns that it may come from. */
  readonly turns: Turn[];
  readonly #namesThread: boolean;

  constructor(agent: HostedAgent, running: Turn[], thread: string | undefined) {
    this.agent = agent;
    this.turns = running.filter((turn) => turn.thread.startsWith(thread ?? ''));
    this.#namesThread = thread !== undefined;
  }

  /**
   * A process that outlives its turn has no origin to be judged by, and the relay would take the owner for it.
   * That is true only of an agent that works for nobody else.
   */
  checkMayAct(): void {
    const worksForOwner = this.agent.respondTo === 'owner' || this.agent.respondTo === 'nobody';
    if (this.turns.length === 0 && (this.#namesThread || !worksForOwner)) throw this.#noTurn();
  }

  /** The one turn that it comes from. Among several, that is the one in whose `thread` it writes. */
  turn(thread?: string): Turn {
    const [only, ...others] = this.turns;
    if (!only) throw this.#noTurn();
    const found = others.length === 0 ? only : this.turns.find((turn) => turn.thread === thread);
    if (found) return found;
    const mend = "Use Wilco's tools, or put WILCO_THREAD=ID before the command, as your prompt shows.";
    const cause = `${this.agent.name} is running ${this.turns.length} turns, and nothing shows which this is from.`;
    throw new WilcoError('user_error', `${cause} ${mend}`);
  }

  #noTurn(): WilcoError {
    const cause = `${this.agent.name} has no turn running${this.#namesThread ? ' in this thread' : ''}`;
    return new WilcoError(
      'conflict',
      `${cause}, and this needs one. Do it in the next turn, before the final message.`,
    );
  }
}
