// Where runtimes depart from ACP. Each is known by the name in its handshake, so `--acp` is treated as a preset is.
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { type AgentSpec, isSandboxed } from '../../../home/agents.ts';
import type { Message } from './messages.ts';
import { type FinishedPrompt, readPiError } from './pi-session.ts';

type ModeSettings = Pick<AgentSpec, 'allow' | 'sandbox' | 'runtime'>;

export interface Quirks {
  /** Sent with each session that is opened or resumed. */
  sessionMeta?: Record<string, unknown>;
  /** Opening or loading a session ends the process's other sessions. */
  hasOneSession?: boolean;
  /** It reports each turn that it starts by itself, so a tool call alone is not one. */
  reportsOwnTurns?: boolean;
  /** Its request to approve a plan can overtake the update that holds the plan. */
  sendsPlanLate?: boolean;
  /** Its preset makes sessions start in the mode that asks for permission. */
  startsInAskingMode?: boolean;
  /** The modes to run it in, best first, if they depend on the agent's settings. */
  modesFor?(agent: ModeSettings, initialMode?: string): string[];
  /** Whether a call starts a subagent, which then acts without asking. */
  startsUnaskedWork?(call: ToolCallUpdate): boolean;
  /** It runs commands in a sandbox of its own, and asks only about those that are to leave it. */
  asksToLeaveSandbox?: boolean;
  /** It gives an MCP tool's name only as the call's title: `SERVER_TOOL`. */
  namesToolInTitle?: boolean;
  /** A notice after which the model starts its message again. */
  restartsAnswer?: RegExp;
  /** Whether a message chunk is the runtime's own text, and not the model's. */
  isNotice?(text: string, meta: unknown): boolean;
  bannerOf?(sessionMeta: unknown): string | undefined;
  /** Adds what the runtime leaves out of a tool call. */
  completeToolCall?(call: ToolCallUpdate): ToolCallUpdate;
  /** The provider's error, if the last message is the runtime's report of one. */
  findErrorInText?(message: Message): string | undefined;
  /** The provider's error, if the runtime keeps it out of the conversation. */
  findHiddenError?(prompt: FinishedPrompt & { meta: unknown }): Promise<string | undefined>;
}

const subagentSchema = z.object({ claudeCode: z.object({ parentToolUseId: z.string() }) });

export const isFromSubagent = ({ _meta }: { _meta?: unknown }): boolean =>
  Boolean(_meta) && subagentSchema.safeParse(_meta).success;

/** The permission profile that Wilco gives Codex in the sandbox. */
export const CODEX_PROFILE = 'wilco';

/** Codex's own sandbox cannot start within Wilco's. Outside it, `workspace-write` edits and deletes without asking. */
function codexModes(agent: ModeSettings, initialMode = ''): string[] {
  if (isSandboxed(agent)) return [`permission-profile:${CODEX_PROFILE}`];
  if (agent.allow === 'ask') return ['read-only'];
  // The owner's own profile may deny paths, which any other mode would open.
  return [initialMode.startsWith('permission-profile:') ? initialMode : 'workspace-write'];
}

const gooseDelegateSchema = z.object({
  goose: z.object({ toolCall: z.object({ toolName: z.string().regex(/^(summon__)?delegate$/) }) }),
});

/** Each is a whole message, so an answer that quotes one is still an answer. */
const GOOSE_ERRORS = [
  /^Ran into this error(?: trying to compact)?: (.*?)\.?\n\nPlease (?:retry if you think|try again or)[^\n]*$/s,
  /^(Network error: .*)\n\nPlease resend your message to try again\.$/s,
  /^(The model returned an empty response\.) Please resend your message to continue\.$/,
  /^Unable to continue: (Context limit still exceeded after compaction\.) Try using [^\n]*$/,
];

const gooseToolSchema = z.object({
  _meta: z.object({
    goose: z.object({ toolCall: z.object({ extensionName: z.literal('developer'), toolName: z.string() }) }),
  }),
  rawInput: z.object({ path: z.string().optional() }),
});

/** Goose gives its own tools no kind, and names their paths only once they have run. */
function completeGooseCall(call: ToolCallUpdate): ToolCallUpdate {
  const tool = gooseToolSchema.safeParse(call).data;
  const [name, path] = [tool?._meta.goose.toolCall.toolName, tool?.rawInput.path];
  if (name === 'shell') return { ...call, kind: 'execute' };
  return path && (name === 'write' || name === 'edit') ? { ...call, kind: 'edit', locations: [{ path }] } : call;
}

const PI_NOTICE =
  /^(Retrying( \(attempt \d+\/\d+, waiting \d+s\))?\.\.\.|Retry finished, resuming\.|Context nearing limit, running automatic compaction\.\.\.|Automatic compaction finished; context was summarized to continue the session\.)$/;
const piNotifySchema = z.object({ piAcp: z.object({ notify: z.object({}) }) });
const piBannerSchema = z.object({ piAcp: z.object({ startupInfo: z.string() }) });

/** Hermes streams what its model says, and sends an error in one piece, which may follow half a message. */
const HERMES_ERROR = /^(?:❌ )?(?:HTTP [45]\d\d: |Error code: [45]\d\d - |Error: )[^\n]+$/;
const HERMES_RETRIES = /API call failed after \d+ retries: [^\n]+$/;
const hermesFailureSchema = z.object({ hermes: z.object({ failed: z.literal(true), error: z.string().catch('') }) });

const QUIRKS = new Map<string, Quirks>(
  Object.entries({
    '@agentclientprotocol/claude-agent-acp': {
      reportsOwnTurns: true,
      sendsPlanLate: true,
      // Otherwise each turn is followed by a paid call to the model, to guess what the user will type next.
      sessionMeta: { claudeCode: { options: { promptSuggestions: false } } },
    },
    '@agentclientprotocol/codex-acp': { asksToLeaveSandbox: true, modesFor: codexModes },
    OpenCode: { namesToolInTitle: true },
    goose: {
      startsInAskingMode: true,
      startsUnaskedWork: ({ _meta }) => gooseDelegateSchema.safeParse(_meta).success,
      completeToolCall: completeGooseCall,
      findErrorInText: ({ text, isOneChunk }) =>
        isOneChunk ? GOOSE_ERRORS.map((pattern) => pattern.exec(text)?.[1]).find(Boolean) : undefined,
    },
    'pi-acp': {
      hasOneSession: true,
      restartsAnswer: /^Retrying/,
      isNotice: (text, meta) => PI_NOTICE.test(text) || piNotifySchema.safeParse(meta).success,
      bannerOf: (meta) => piBannerSchema.safeParse(meta).data?.piAcp.startupInfo,
      findHiddenError: readPiError,
    },
    'hermes-agent': {
      findErrorInText({ text, isOneChunk }) {
        const match = HERMES_RETRIES.exec(text) ?? (isOneChunk ? HERMES_ERROR.exec(text) : null);
        // A model that quotes the line puts a space or a quote before it, and streams it.
        return match && !/[\s"'`]/.test(text[match.index - 1] ?? '') ? match[0] : undefined;
      },
      findHiddenError: async ({ meta }) => hermesFailureSchema.safeParse(meta).data?.hermes.error,
    },
  } satisfies Record<string, Quirks>),
);

export const quirksOf = (name = ''): Quirks => QUIRKS.get(name) ?? {};
