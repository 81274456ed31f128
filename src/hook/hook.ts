// `wilco hook`: a harness's event in, the host's reply out. It holds no rules, and never gets in the harness's way.
import { ask, type Outcome, SILENCE } from './ask.ts';
import { type Payload, readPayload } from './payload.ts';
import { waitForWake } from './waiter.ts';

// Importing one of Node's modules also loads all that it offers lazily, which takes longer than the hook's work.
const { writeSync } = process.getBuiltinModule('node:fs');

const SETTINGS_FOLDERS = ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME'];
const PASSED_ON = ['PATH', 'HOME', ...SETTINGS_FOLDERS, 'CLAUDE_PID', 'WILCO_ROOMS', 'WILCO_AUTONOMY'];
const PATIENCE = 3000;

function requestOf(harness: string, wait: boolean, payload: Payload): string {
  const env = Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name]]));
  return JSON.stringify({ hook: { harness, wait, pid: process.pid, env, payload } });
}

async function report(request: string, payload: Payload): Promise<Outcome> {
  const reply = await ask(request, PATIENCE);
  if ('result' in reply) return reply.result;
  if (payload.hook_event_name !== 'SessionStart' || payload.source === 'compact') return SILENCE;
  const systemMessage = 'failure' in reply ? `Wilco: ${reply.failure.message}` : reply.away;
  return { ...SILENCE, stdout: JSON.stringify({ systemMessage }) };
}

async function handle(harness: string, wait: boolean): Promise<number> {
  const payload = readPayload();
  // A hosted runtime loads its owner's hooks too, and is no chat.
  if (process.env.WILCO_AGENT) return 0;
  const request = requestOf(harness, wait, payload);
  const { stdout, stderr, code } = await (wait ? waitForWake(request) : report(request, payload));
  if (stdout) writeSync(1, stdout);
  if (stderr) writeSync(2, stderr);
  return code;
}

export async function runHook(harness: string, wait: boolean): Promise<never> {
  process.exit(await handle(harness, wait).catch(() => 0));
}
