// `wilco hook`: sends a harness's event to the host, and prints the reply. The rules are all in the host, and a failure
// here never blocks the harness.
import { callHost, type HookResult, NO_OUTPUT } from './host-client.ts';
import { type HookPayload, readPayload } from './payload.ts';
import { waitForWake } from './waiter.ts';

// Importing a Node module also loads all its lazy exports, which takes longer than the hook's own work.
const { writeSync } = process.getBuiltinModule('node:fs');

const CONFIG_DIR_VARIABLES = ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME'];
const FORWARDED_VARIABLES = ['PATH', 'HOME', ...CONFIG_DIR_VARIABLES, 'CLAUDE_PID', 'WILCO_ROOMS', 'WILCO_AUTONOMY'];
const REPLY_TIMEOUT_MS = 3000;

function buildRequest(harness: string, wait: boolean, payload: HookPayload): string {
  const env = Object.fromEntries(FORWARDED_VARIABLES.map((name) => [name, process.env[name]]));
  return JSON.stringify({ hook: { harness, wait, pid: process.pid, env, payload } });
}

async function reportEvent(request: string, payload: HookPayload): Promise<HookResult> {
  const reply = await callHost(request, REPLY_TIMEOUT_MS);
  if ('result' in reply) return reply.result;
  if (payload.hook_event_name !== 'SessionStart' || payload.source === 'compact') return NO_OUTPUT;
  const systemMessage = 'failure' in reply ? `Wilco: ${reply.failure.message}` : reply.unreachable;
  return { ...NO_OUTPUT, stdout: JSON.stringify({ systemMessage }) };
}

async function handleEvent(harness: string, wait: boolean): Promise<number> {
  const payload = readPayload();
  // A hosted agent's runtime loads its owner's hooks too, but is not a terminal chat.
  if (process.env.WILCO_AGENT) return 0;
  const request = buildRequest(harness, wait, payload);
  const { stdout, stderr, code } = await (wait ? waitForWake(request) : reportEvent(request, payload));
  if (stdout) writeSync(1, stdout);
  if (stderr) writeSync(2, stderr);
  return code;
}

export async function runHook(harness: string, wait: boolean): Promise<never> {
  process.exit(await handleEvent(harness, wait).catch(() => 0));
}
