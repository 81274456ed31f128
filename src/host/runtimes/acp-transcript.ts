// Reads the updates of one ACP turn, to tell its answer from its narration.
import type { SessionUpdate, StopReason, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { TurnEnd } from './runtime.ts';

export class Transcript {
  /** The messages since the last tool call. */
  #messages: Array<{ id: string | null; text: string }> = [];
  #hasIds = false;
  readonly #runningTools = new Map<string, ToolCallUpdate>();

  /** The title of the newest tool that still runs. */
  get tool(): string | null {
    const newest = [...this.#runningTools.values()].at(-1);
    return newest ? newest.title || 'a tool' : null;
  }

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      this.#addText(update.messageId ?? null, update.content.text);
    } else if (update.sessionUpdate === 'tool_call') {
      this.#messages = [];
      this.#addTool(update);
    } else if (update.sessionUpdate === 'tool_call_update' && this.#runningTools.has(update.toolCallId)) {
      this.#addTool(update);
    }
  }

  /** All that is known of a tool call, since an update has only what changed. */
  toolCall(update: ToolCallUpdate): ToolCallUpdate {
    const changes = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    return {
      ...this.#runningTools.get(update.toolCallId),
      ...Object.fromEntries(changes),
      toolCallId: update.toolCallId,
    };
  }

  end(reason: StopReason): TurnEnd {
    // A runtime that numbers its model's messages sends its own notices without a number.
    const said = this.#messages.filter(({ id }) => id !== null || !this.#hasIds);
    const text = said.map((message) => message.text).join('\n\n');
    if (reason === 'end_turn') return { type: 'text', text };
    if (reason === 'cancelled') return { type: 'error', detail: 'the runtime cancelled its own turn', retry: true };
    const detail = `the model stopped early (${reason})`;
    return text.trim() === ''
      ? { type: 'error', detail, retry: false }
      : { type: 'text', text: `${text}\n\n[Unfinished: ${detail}.]` };
  }

  #addText(id: string | null, text: string): void {
    this.#hasIds ||= id !== null;
    const message = this.#messages.find((candidate) => candidate.id === id);
    if (message) message.text += text;
    else this.#messages.push({ id, text });
  }

  #addTool(update: ToolCallUpdate): void {
    if (update.status === 'completed' || update.status === 'failed') this.#runningTools.delete(update.toolCallId);
    else this.#runningTools.set(update.toolCallId, this.toolCall(update));
  }
}
