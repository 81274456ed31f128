// Reads `session/update` notifications. A field that is wrong costs only that field, where the SDK drops the frame.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';

/** Claude's and Codex's reports on what runs outside a turn. They are not in ACP's schema. */
export interface TaskUpdate {
  sessionUpdate: 'async_task_spawned' | 'async_task_progress' | 'async_task_state_update';
  asyncTaskId: string;
  name?: string;
  taskType?: string;
  state?: string;
}

export type Update = SessionUpdate | TaskUpdate;

export const isTaskUpdate = (update: Update): update is TaskUpdate => 'asyncTaskId' in update;

const optional = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);
const listOf = (item: z.ZodType): z.ZodType =>
  z.array(z.unknown()).transform((items) => items.flatMap((it) => item.safeParse(it).data ?? []));

const text = z.string();
const meta = { _meta: optional(z.looseObject({})) };
const block = z.looseObject({ type: text }).refine((it) => it.type !== 'text' || typeof it.text === 'string');
const chunk = z.looseObject({ ...meta, content: block, messageId: optional(text) });
const toolContent = z.union([
  z.looseObject({ type: z.literal('content'), content: block }),
  z.looseObject({ type: z.literal('diff'), path: text, oldText: optional(text), newText: text.catch('') }),
  z.looseObject({ type: z.literal('terminal'), terminalId: text }),
]);
const toolCall = z.looseObject({
  ...meta,
  toolCallId: text,
  title: optional(text),
  name: optional(text),
  kind: optional(text),
  status: optional(text),
  content: optional(listOf(toolContent)),
  // All or none, because a call is granted by the paths that it lists.
  locations: optional(z.array(z.looseObject({ path: text }))),
});
const task = z.looseObject({
  asyncTaskId: text,
  name: optional(text),
  taskType: optional(text),
  state: optional(text),
});
const command = z.object({ name: text, description: text.catch(''), input: optional(z.object({ hint: text })) });
const anything = z.looseObject(meta);

const SCHEMAS = new Map<string, z.ZodType>(
  Object.entries({
    agent_message_chunk: chunk,
    agent_thought_chunk: chunk,
    user_message_chunk: anything,
    tool_call: toolCall.extend({ title: text.catch('') }),
    tool_call_update: toolCall,
    plan: z.looseObject({ entries: listOf(z.looseObject({ content: text, status: text.catch('pending') })) }),
    plan_update: anything,
    plan_removed: anything,
    notice: z.looseObject({ title: text, description: optional(text) }),
    compaction_update: anything,
    compaction_summary_chunk: z.looseObject({ content: block }),
    available_commands_update: z.looseObject({ availableCommands: listOf(command) }),
    current_mode_update: anything,
    config_option_update: anything,
    session_info_update: anything,
    usage_update: z.looseObject({ cost: optional(z.object({ amount: z.number(), currency: text })) }),
    async_task_spawned: task,
    async_task_progress: task,
    async_task_state_update: task,
  }),
);

const paramsSchema = z.object({ sessionId: text, update: z.looseObject({ sessionUpdate: text }) });

/** Undefined for an update of an unknown kind, and for one that lacks what its kind needs. */
export function parseUpdate(params: unknown): { sessionId: string; update: Update } | undefined {
  const given = paramsSchema.safeParse(params).data;
  const update = given && SCHEMAS.get(given.update.sessionUpdate)?.safeParse(given.update).data;
  return given && update ? { sessionId: given.sessionId, update: update as Update } : undefined;
}
