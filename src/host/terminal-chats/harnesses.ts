// Each harness's hook events in Wilco's terms, and Wilco's replies in the harness's.
import { z } from 'zod';
import type { HookOutput } from '../../home/chat-messages.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import type { Autonomy, Harness } from '../../protocol/terminal-chats.ts';
import { NUDGE_MARK } from './words.ts';

/** No way is known to wake an idle Gemini chat. */
export const MOST_AUTONOMY: Record<Harness, Autonomy> = { claude: 2, codex: 2, gemini: 1 };

export interface ToolCall {
  name: string;
  input: Record<string, unknown>;
}

export type ChatEvent =
  | { type: 'start'; source: string }
  /** `typed`: by the person, and not by Wilco or by the harness itself. */
  | { type: 'prompt'; typed: boolean }
  /** `aside`: in a subagent, where a nudge would not reach the chat itself, and which may work while that is idle. */
  | { type: 'tool_start'; tool: ToolCall; aside: boolean }
  | { type: 'tool_end'; tool: ToolCall; aside: boolean }
  | { type: 'approval'; tool: string | null }
  /** `continued`: a hook has kept this turn going, or began it. */
  | { type: 'stop'; continued: boolean }
  /** The turn is over, with no chance to keep it going. */
  | { type: 'idle'; interrupted: boolean }
  /** `goesOn`: another conversation follows in the same terminal. */
  | { type: 'end'; goesOn: boolean }
  | { type: 'other' };

const text = z.string().optional().catch(undefined);
const flag = z.boolean().catch(false);

const payloadSchema = z.object({
  session_id: z.string().min(1).max(200),
  cwd: z.string().min(1),
  hook_event_name: z.string(),
  ...{ source: text, reason: text, prompt: text, tool_name: text, notification_type: text, agent_id: text },
  tool_input: z.record(z.string(), z.unknown()).catch({}),
  details: z.object({ command: text, title: text }).catch({}),
  stop_hook_active: flag,
  is_interrupt: flag,
});
type Payload = z.infer<typeof payloadSchema>;

export interface Heard {
  /** The harness's id for the conversation. */
  key: string;
  cwd: string;
  /** The harness's name for the event. */
  name: string;
  event: ChatEvent;
}

const toolOf = ({ tool_name = 'a tool', tool_input }: Payload): ToolCall => ({ name: tool_name, input: tool_input });

export const titleOf = ({ name, input: { command, file_path: file } }: ToolCall): string =>
  [name, command ?? file].filter((part) => typeof part === 'string').join(': ');

function notification({ notification_type: kind, details }: Payload): ChatEvent {
  if (kind === 'idle_prompt') return { type: 'idle', interrupted: false };
  const asks = kind === 'permission_prompt' || kind === 'ToolPermission';
  return asks ? { type: 'approval', tool: details.command ?? details.title ?? null } : { type: 'other' };
}

/** Claude may name a prompt's `source`, such as a loop's timer. Where it does not, only the text can tell. */
function isTyped({ source = 'user', prompt = '' }: Payload): boolean {
  if (source !== 'user' && source !== 'sdk') return false;
  return !prompt.startsWith('<task-notification>') && !prompt.startsWith(NUDGE_MARK);
}

function eventOf(payload: Payload): ChatEvent {
  const aside = payload.agent_id !== undefined;
  switch (payload.hook_event_name) {
    case 'SessionStart':
      return { type: 'start', source: payload.source ?? 'startup' };
    case 'UserPromptSubmit':
    case 'BeforeAgent':
      // Codex also reports what its model tells a subagent.
      return aside ? { type: 'other' } : { type: 'prompt', typed: isTyped(payload) };
    case 'PreToolUse':
    case 'BeforeTool':
      return { type: 'tool_start', tool: toolOf(payload), aside };
    case 'PostToolUse':
    case 'PostToolUseFailure':
    case 'AfterTool':
      if (payload.is_interrupt) return { type: 'idle', interrupted: true };
      return { type: 'tool_end', tool: toolOf(payload), aside };
    case 'PermissionRequest':
      return { type: 'approval', tool: titleOf(toolOf(payload)) };
    case 'Notification':
      return notification(payload);
    case 'Stop':
    case 'AfterAgent':
      return { type: 'stop', continued: payload.stop_hook_active };
    case 'StopFailure':
    case 'Interrupt':
      return { type: 'idle', interrupted: payload.hook_event_name === 'Interrupt' };
    case 'SessionEnd':
      return { type: 'end', goesOn: payload.reason === 'clear' || payload.reason === 'resume' };
    default:
      return { type: 'other' };
  }
}

export function readPayload(given: unknown): Heard {
  const payload = payloadSchema.safeParse(given);
  if (!payload.success) throw new WilcoError('user_error', `That is no hook event: ${firstIssue(payload.error)}.`);
  const { session_id: key, cwd, hook_event_name: name } = payload.data;
  return { key, cwd, name, event: eventOf(payload.data) };
}

export const SILENCE: HookOutput = { stdout: '', stderr: '', code: 0 };

/** `forModel` joins the turn, or at its end keeps it going. `forPerson` is shown in the terminal. */
export function outputFor({ name, event }: Heard, forModel: string[], forPerson: string[] = []): HookOutput {
  const said = forModel.join('\n');
  const toModel =
    event.type === 'stop'
      ? { decision: 'block', reason: said }
      : { hookSpecificOutput: { hookEventName: name, additionalContext: said } };
  const output = { ...(said && toModel), ...(forPerson.length > 0 && { systemMessage: forPerson.join('\n') }) };
  return Object.keys(output).length > 0 ? { ...SILENCE, stdout: JSON.stringify(output) } : SILENCE;
}
