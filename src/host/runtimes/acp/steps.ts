// Turns a session's updates into the steps and the plan that people watch.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { randomHex } from '../../../protocol/keys.ts';
import type { PlanItem, StepStatus } from '../../../protocol/steps.ts';
import type { TurnControl } from '../runtime.ts';
import { describeBlock, lenient, readChecklist, readPlanEntries, text } from './step-content.ts';
import { ToolCallReader, toolUpdateSchema } from './tool-steps.ts';

const id = z.string().catch('');
const list = z.array(z.unknown());
const block = z.unknown().transform(describeBlock);
const blocks = lenient(list.transform((items) => items.map(describeBlock).join('\n')));

const kind = <Name extends string, Shape extends z.ZodRawShape>(
  name: Name,
  shape: Shape,
): z.ZodObject<Shape & { sessionUpdate: z.ZodLiteral<Name> }> => z.object({ ...shape, sessionUpdate: z.literal(name) });

const updateSchema = z.discriminatedUnion('sessionUpdate', [
  kind('tool_call', toolUpdateSchema.shape),
  kind('tool_call_update', toolUpdateSchema.shape),
  kind('agent_thought_chunk', { content: block }),
  kind('plan', { entries: list }),
  kind('plan_update', { plan: z.object({ planId: id, entries: lenient(list), content: text, path: text }) }),
  kind('plan_removed', { planId: id }),
  kind('notice', { severity: text, title: text, description: text }),
  kind('compaction_update', { compactionId: id, status: text, summary: blocks, error: text }),
  kind('compaction_summary_chunk', { compactionId: id, content: block }),
  kind('subagent_update', { sessionId: id, title: text, description: text, state: lenient(z.object({ state: text })) }),
  kind('session_message', { messageId: id, content: blocks }),
  kind('session_message_chunk', { messageId: id, content: block }),
]);
type Update = z.infer<typeof updateSchema>;
type UpdateOf<Name extends Update['sessionUpdate']> = Extract<Update, { sessionUpdate: Name }>;

const COMPACTION_STATUSES = new Map<string | undefined, StepStatus>([
  ['in_progress', 'running'],
  ['completed', 'done'],
  ['failed', 'failed'],
  ['cancelled', 'unfinished'],
]);
const COMPACTION = { kind: 'notice', title: 'Compacting the conversation' } as const;
const SESSION_MESSAGE = { kind: 'notice', title: 'A message between the agent and a subagent' } as const;

/** A finished call is remembered too, since more updates may come for it. */
const MAX_REMEMBERED_CALLS = 2000;
const MAX_PLANS = 20;

function dropOldest(map: Map<string, unknown>, maxSize: number): void {
  const [oldest] = map.keys();
  if (oldest !== undefined && map.size > maxSize) map.delete(oldest);
}

export class StepReader {
  readonly #control: Pick<TurnControl, 'onStep' | 'onPlan'>;
  readonly #calls = new Map<string, ToolCallReader>();
  /** By id. A runtime may keep several, which are shown as one list. */
  readonly #plans = new Map<string, PlanItem[]>();
  /** The thought that further chunks continue. */
  #thought: string | undefined;

  constructor(control: Pick<TurnControl, 'onStep' | 'onPlan'>) {
    this.#control = control;
  }

  /** Returns false for a kind of update that it does not show, and for one that it cannot read. */
  add(sent: SessionUpdate): boolean {
    if (sent.sessionUpdate === 'agent_message_chunk' || sent.sessionUpdate === 'tool_call') this.#thought = undefined;
    const update = updateSchema.safeParse(sent).data;
    if (update) this.#show(update);
    return update !== undefined;
  }

  #show(update: Update): void {
    const control = this.#control;
    switch (update.sessionUpdate) {
      case 'tool_call':
      case 'tool_call_update':
        this.#showToolCall(update);
        break;
      case 'agent_thought_chunk':
        if (this.#thought === undefined && update.content.trim() === '') break;
        this.#thought ??= `thought:${randomHex(8)}`;
        control.onStep({ id: this.#thought, kind: 'thought', appendOutput: update.content });
        break;
      case 'plan':
        this.#setPlan('', readPlanEntries(update.entries));
        break;
      case 'plan_update':
        this.#showPlanUpdate(update.plan);
        break;
      case 'plan_removed':
        this.#setPlan(update.planId, []);
        break;
      case 'notice': {
        const status = update.severity === 'error' ? 'failed' : 'done';
        const output = [update.title, update.description].filter(Boolean).join('\n');
        control.onStep({ id: `notice:${randomHex(8)}`, kind: 'notice', title: update.title, status, output });
        break;
      }
      case 'compaction_update': {
        const [status, output] = [COMPACTION_STATUSES.get(update.status), update.error ?? update.summary];
        control.onStep({ id: `compaction:${update.compactionId}`, ...COMPACTION, status, output });
        break;
      }
      case 'compaction_summary_chunk':
        control.onStep({ id: `compaction:${update.compactionId}`, ...COMPACTION, appendOutput: update.content });
        break;
      case 'subagent_update': {
        const { sessionId, title, description, state } = update;
        const status = state && (state.state === 'idle' ? 'done' : 'running');
        control.onStep({ id: `subagent:${sessionId}`, kind: 'subagent', title, input: description, status });
        break;
      }
      case 'session_message':
        control.onStep({ id: `message:${update.messageId}`, ...SESSION_MESSAGE, output: update.content });
        break;
      case 'session_message_chunk':
        control.onStep({ id: `message:${update.messageId}`, ...SESSION_MESSAGE, appendOutput: update.content });
    }
  }

  #showToolCall(update: UpdateOf<'tool_call' | 'tool_call_update'>): void {
    const call = this.#calls.get(update.toolCallId) ?? new ToolCallReader();
    this.#calls.set(update.toolCallId, call);
    dropOldest(this.#calls, MAX_REMEMBERED_CALLS);
    const { step, plan } = call.read(update);
    if (step) this.#control.onStep(step);
    if (plan) this.#setPlan('', plan);
  }

  /** A plan in prose is shown in full as a step, since only its checklist can be ticked off. */
  #showPlanUpdate({ planId, entries, content, path }: UpdateOf<'plan_update'>['plan']): void {
    this.#setPlan(planId, entries ? readPlanEntries(entries) : readChecklist(content ?? ''));
    if (!entries)
      this.#control.onStep({ id: `plan:${planId}`, kind: 'remark', title: 'Plan', output: content ?? path });
  }

  #setPlan(planId: string, items: PlanItem[]): void {
    if (items.length > 0) this.#plans.set(planId, items);
    else this.#plans.delete(planId);
    dropOldest(this.#plans, MAX_PLANS);
    this.#control.onPlan([...this.#plans.values()].flat());
  }
}
