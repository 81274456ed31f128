// Translates each harness's hook events into Wilco's events, and Wilco's replies into the harness's format.
import { z } from 'zod';
import type { HookOutput } from '../../home/chat-messages.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import type { Autonomy, Harness } from '../../protocol/terminal-chats.ts';
import { NUDGE_PREFIX } from './nudge-text.ts';

/** There is no known way to wake an idle Gemini chat. */
export const MAX_HARNESS_AUTONOMY: Record<Harness, Autonomy> = { claude: 2, codex: 2, gemini: 1 };

export interface ToolCall {
  name: string;
  input: Record<string, unknown>;
}

export type ChatEvent =
  | { type: 'start'; source: string }
  /** `typed`: the user typed the prompt, as opposed to Wilco or the harness sending it. */
  | { type: 'prompt'; typed: boolean }
  /** `inSubagent`: a nudge in a subagent would not reach the chat, and a subagent may work while the chat is idle. */
  | { type: 'tool_start'; tool: ToolCall; inSubagent: boolean }
  | { type: 'tool_end'; tool: ToolCall; inSubagent: boolean }
  | { type: 'approval'; tool: string | null }
  /** `continued`: a hook extended or started this turn. */
  | { type: 'stop'; continued: boolean }
  /** The turn is over, and cannot be extended. */
  | { type: 'idle'; interrupted: boolean }
  /** `hasNext`: another conversation follows in the same terminal. */
  | { type: 'end'; hasNext: boolean }
  | { type: 'other' };

const optionalText = z.string().optional().catch(undefined);
const flag = z.boolean().catch(false);

const payloadSchema = z.object({
  session_id: z.string().min(1).max(200),
  cwd: z.string().min(1),
  hook_event_name: z.string(),
  source: optionalText,
  reason: optionalText,
  prompt: optionalText,
  tool_name: optionalText,
  notification_type: optionalText,
  agent_id: optionalText,
  tool_input: z.record(z.string(), z.unknown()).catch({}),
  details: z.object({ command: optionalText, title: optionalText }).catch({}),
  stop_hook_active: flag,
  is_interrupt: flag,
});
type Payload = z.infer<typeof payloadSchema>;

export interface HookEvent {
  /** The harness's id for the conversation. */
  key: string;
  cwd: string;
  /** The harness's name for the event. */
  name: string;
  event: ChatEvent;
}

const toolOf = ({ tool_name = 'a tool', tool_input }: Payload): ToolCall => ({ name: tool_name, input: tool_input });

export const formatToolTitle = ({ name, input: { command, file_path: file } }: ToolCall): string =>
  [name, command ?? file].filter((part) => typeof part === 'string').join(': ');

function parseNotification({ notification_type: kind, details }: Payload): ChatEvent {
  if (kind === 'idle_prompt') return { type: 'idle', interrupted: false };
  const asksPermission = kind === 'permission_prompt' || kind === 'ToolPermission';
  return asksPermission ? { type: 'approval', tool: details.command ?? details.title ?? null } : { type: 'other' };
}

/** Claude may give a prompt's `source`, such as a loop's timer. Otherwise only the text shows who sent it. */
function isTyped({ source = 'user', prompt = '' }: Payload): boolean {
  if (source !== 'user' && source !== 'sdk') return false;
  return !prompt.startsWith('<task-notification>') && !prompt.startsWith(NUDGE_PREFIX);
}

function toChatEvent(payload: Payload): ChatEvent {
  const inSubagent = payload.agent_id !== undefined;
  switch (payload.hook_event_name) {
    case 'SessionStart':
      return { type: 'start', source: payload.source ?? 'startup' };
    case 'UserPromptSubmit':
    case 'BeforeAgent':
      // Codex also reports the prompts that its model sends to a subagent.
      return inSubagent ? { type: 'other' } : { type: 'prompt', typed: isTyped(payload) };
    case 'PreToolUse':
    case 'BeforeTool':
      return { type: 'tool_start', tool: toolOf(payload), inSubagent };
    case 'PostToolUse':
    case 'PostToolUseFailure':
    case 'AfterTool':
      if (payload.is_interrupt) return { type: 'idle', interrupted: true };
      return { type: 'tool_end', tool: toolOf(payload), inSubagent };
    case 'PermissionRequest':
      return { type: 'approval', tool: formatToolTitle(toolOf(payload)) };
    case 'Notification':
      return parseNotification(payload);
    case 'Stop':
    case 'AfterAgent':
      return { type: 'stop', continued: payload.stop_hook_active };
    case 'StopFailure':
    case 'Interrupt':
      return { type: 'idle', interrupted: payload.hook_event_name === 'Interrupt' };
    case 'SessionEnd':
      return { type: 'end', hasNext: payload.reason === 'clear' || payload.reason === 'resume' };
    default:
      return { type: 'other' };
  }
}

export function parseHookPayload(given: unknown): HookEvent {
  const payload = payloadSchema.safeParse(given);
  if (!payload.success)
    throw new WilcoError('user_error', `That is not a valid hook event: ${firstIssue(payload.error)}.`);
  const { session_id: key, cwd, hook_event_name: name } = payload.data;
  return { key, cwd, name, event: toChatEvent(payload.data) };
}

export const NO_OUTPUT: HookOutput = { stdout: '', stderr: '', code: 0 };

/** `forModel` is added to the turn, and at a `stop` keeps the turn going. `forPerson` is shown in the terminal. */
export function buildHookOutput({ name, event }: HookEvent, forModel: string[], forPerson: string[] = []): HookOutput {
  const modelText = forModel.join('\n');
  const toModel =
    event.type === 'stop'
      ? { decision: 'block', reason: modelText }
      : { hookSpecificOutput: { hookEventName: name, additionalContext: modelText } };
  const output = { ...(modelText && toModel), ...(forPerson.length > 0 && { systemMessage: forPerson.join('\n') }) };
  return Object.keys(output).length > 0 ? { ...NO_OUTPUT, stdout: JSON.stringify(output) } : NO_OUTPUT;
}
