// Works out which of a hosted agent's turns sent a request on the local socket.

import type { Conversation } from '../../client/ask.ts';
import { type Author, destinationFor, getOrCreateSoloChat } from '../../client/solo-chat.ts';
import { answersOnlyOwner, type HostedAgent, isSandboxed } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import type { LocalResults } from '../../home/socket.ts';
import { mayActOutsideTurn } from '../../policy/agent-proxy.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Template } from '../../protocol/event.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { type MessageTags, readMessageTags } from '../../protocol/message-tags.ts';
import { senderOf } from '../answers/outbox.ts';
import { isForOwner } from '../memory/memory.ts';
import { externalSourceOf, hasSeenExternalText, showsExternalText } from '../trust/external.ts';
import { workDirectoryOf } from '../worktrees/layout.ts';

import type { Caller, ExternalWork, MessageTarget } from './caller.ts';

/** Publishes a turn's changes before an answer that is sent with a tool, and adds what must be said about them. */
export interface TurnChanges {
  completeAnswer(turn: Turn, text: string): Promise<string>;
}

const conversationOf = ({ channel, request, thread }: Turn): Conversation => ({
  channel,
  replyTo: request?.id ?? thread,
});

export class TurnCaller implements Caller {
  readonly agent: HostedAgent;
  /** The running turns that the request may come from. */
  readonly activeDeliveries: Turn[];
  readonly origins: string[];
  readonly #namesThread: boolean;
  readonly #home: Home;
  readonly #changes: TurnChanges | undefined;

  constructor(home: Home, agent: HostedAgent, running: Turn[], thread: string | undefined, changes?: TurnChanges) {
    this.agent = agent;
    this.activeDeliveries = running.filter((turn) => thread === undefined || turn.thread.startsWith(thread));
    this.origins = this.activeDeliveries.flatMap(({ origin, parties = [] }) => [origin.pubkey, ...parties]);
    this.#namesThread = thread !== undefined;
    this.#home = home;
    this.#changes = changes;
  }

  get external(): ExternalWork | undefined {
    return this.activeDeliveries.flatMap((turn) => {
      const source = externalSourceOf(turn);
      return source ? [{ source, delivery: turn.delivery }] : [];
    })[0];
  }

  get isSandboxed(): boolean {
    return isSandboxed(this.agent);
  }

  get holdsExternalText(): boolean {
    return this.activeDeliveries.some(showsExternalText);
  }

  checkMayAct(): void {
    if (this.activeDeliveries.length > 0) return;
    const caller = {
      answersOnlyOwner: answersOnlyOwner(this.agent),
      hasSeenExternalText: hasSeenExternalText(this.#home, this.agent.key.pubkey),
      namesThread: this.#namesThread,
    };
    if (!mayActOutsideTurn(caller)) throw this.#noTurnError();
  }

  isForOwner(owner: OwnerKeys): boolean {
    if (this.activeDeliveries.length === 0) throw this.#noTurnError();
    return this.activeDeliveries.every((turn) => isForOwner(this.agent, owner, turn));
  }

  async workContext(): ReturnType<Caller['workContext']> {
    const { agent } = this;
    const { thread, task } = this.activeDeliveries.length > 0 ? this.#turn() : {};
    return { allow: agent.allow, cwd: task ? workDirectoryOf(agent, task) : agent.cwd, thread };
  }

  messageTags(thread?: string): MessageTags {
    if (this.activeDeliveries.length === 0) return {};
    const turn = this.#turn(thread);
    // Replying in another turn's thread must not let an external turn pass for that one.
    if (this.external && !externalSourceOf(turn)) throw this.#ambiguousTurnError();
    return { turn };
  }

  /** An answer sent with a tool names its branch, as a final message does. */
  async decorateMessage(template: Template): Promise<Template> {
    const { answers, turn } = readMessageTags(template);
    const running = this.activeDeliveries.find(({ delivery }) => delivery === turn?.delivery);
    if (!this.#changes || !answers || !running) return template;
    return { ...template, content: await this.#changes.completeAnswer(running, template.content) };
  }

  /** Where the turn's final message will go. */
  async findSayTarget(author: Author): Promise<MessageTarget> {
    const turn = this.#turn();
    const { channel, replyTo } = conversationOf(turn);
    return destinationFor(author, channel) === 'thread'
      ? { channel: channel.id, replyTo }
      : { channel: await getOrCreateSoloChat(author, senderOf(turn)) };
  }

  async findAskTarget(): Promise<Conversation | undefined> {
    return this.activeDeliveries.length > 0 ? conversationOf(this.#turn()) : undefined;
  }

  async describeTurn(): Promise<LocalResults['turn']> {
    const { delivery, request, channel, thread, task } = this.#turn();
    return { delivery: request?.delivery ?? delivery, channel: channel.id, thread, task };
  }

  /** The turn that sent the request. If several are running, picks the turn in `thread`. */
  #turn(thread?: string): Turn {
    const [only, ...others] = this.activeDeliveries;
    if (!only) throw this.#noTurnError();
    const found = others.length === 0 ? only : this.activeDeliveries.find((turn) => turn.thread === thread);
    if (found) return found;
    throw this.#ambiguousTurnError();
  }

  #ambiguousTurnError(): WilcoError {
    const fix = "Use Wilco's tools, or put WILCO_THREAD=ID before the command, as your prompt shows.";
    const cause = `${this.agent.name} is running ${this.activeDeliveries.length} turns, and Wilco cannot tell which one sent this request.`;
    return new WilcoError('user_error', `${cause} ${fix}`);
  }

  #noTurnError(): WilcoError {
    const cause = `${this.agent.name} has no turn running${this.#namesThread ? ' in this thread' : ''}`;
    return new WilcoError(
      'conflict',
      `${cause}, and this request needs one. Do it in the next turn, before the final message.`,
    );
  }
}
