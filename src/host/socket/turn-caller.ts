// Works out which of a hosted agent's turns sent a request on the local socket.

import type { Conversation } from '../../client/ask.ts';
import { type Author, soloChat } from '../../client/solo-chat.ts';
import { answersOnlyOwner, type HostedAgent } from '../../home/agents.ts';
import type { LocalResults } from '../../home/socket.ts';
import { mayActOutsideTurn } from '../../policy/agent-proxy.ts';
import { destinationOf } from '../../protocol/destination.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Template } from '../../protocol/event.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { type Marks, readMarks } from '../../protocol/message-tags.ts';
import { senderOf } from '../answers/outbox.ts';
import { isForOwner } from '../memory/memory.ts';
import { directoryOf, withBranch } from '../worktrees/worktrees.ts';
import type { Caller, Place } from './caller.ts';

const conversationOf = ({ channel, request, thread }: Turn): Conversation => ({
  channel,
  replyTo: request?.id ?? thread,
});

export class TurnCaller implements Caller {
  readonly agent: HostedAgent;
  /** The running turns that the request may come from. */
  readonly within: Turn[];
  readonly origins: string[];
  readonly #namesThread: boolean;

  constructor(agent: HostedAgent, running: Turn[], thread: string | undefined) {
    this.agent = agent;
    this.within = running.filter((turn) => thread === undefined || turn.thread.startsWith(thread));
    this.origins = this.within.flatMap(({ origin, parties = [] }) => [origin.pubkey, ...parties]);
    this.#namesThread = thread !== undefined;
  }

  checkMayAct(): void {
    const caller = { answersOnlyOwner: answersOnlyOwner(this.agent), namesThread: this.#namesThread };
    if (this.within.length === 0 && !mayActOutsideTurn(caller)) throw this.#noTurnError();
  }

  isForOwner(): boolean {
    if (this.within.length === 0) throw this.#noTurnError();
    return this.within.every((turn) => isForOwner(this.agent, turn));
  }

  async workplace(): ReturnType<Caller['workplace']> {
    const { agent } = this;
    const { thread } = this.within.length > 0 ? this.#turn() : {};
    return { allow: agent.allow, cwd: thread ? await directoryOf(agent, thread) : agent.cwd, thread };
  }

  marks(thread?: string): Marks {
    return { turn: this.within.length > 0 ? this.#turn(thread) : undefined };
  }

  /** An answer sent with a tool names its branch, as a final message does. */
  async complete(template: Template): Promise<Template> {
    const { answers, turn } = readMarks(template);
    const thread = this.within.find(({ delivery }) => delivery === turn?.delivery)?.thread;
    if (!this.agent.worktree || !answers || !thread) return template;
    return { ...template, content: await withBranch(this.agent, thread, template.content) };
  }

  /** Where the turn's final message will go. */
  async placeToSay(author: Author): Promise<Place> {
    const turn = this.#turn();
    const { channel, replyTo } = conversationOf(turn);
    return destinationOf(channel, turn.agent, author.owner) === 'thread'
      ? { channel: channel.id, replyTo }
      : { channel: await soloChat(author, senderOf(turn)) };
  }

  async placeToAsk(): Promise<Conversation | undefined> {
    return this.within.length > 0 ? conversationOf(this.#turn()) : undefined;
  }

  async describeTurn(): Promise<LocalResults['turn']> {
    const { delivery, request, channel, thread } = this.#turn();
    return { delivery: request?.delivery ?? delivery, channel: channel.id, thread };
  }

  /** The turn that sent the request. If several are running, picks the turn in `thread`. */
  #turn(thread?: string): Turn {
    const [only, ...others] = this.within;
    if (!only) throw this.#noTurnError();
    const found = others.length === 0 ? only : this.within.find((turn) => turn.thread === thread);
    if (found) return found;
    const fix = "Use Wilco's tools, or put WILCO_THREAD=ID before the command, as your prompt shows.";
    const cause = `${this.agent.name} is running ${this.within.length} turns, and Wilco cannot tell which one sent this request.`;
    throw new WilcoError('user_error', `${cause} ${fix}`);
  }

  #noTurnError(): WilcoError {
    const cause = `${this.agent.name} has no turn running${this.#namesThread ? ' in this thread' : ''}`;
    return new WilcoError(
      'conflict',
      `${cause}, and this request needs one. Do it in the next turn, before the final message.`,
    );
  }
}
