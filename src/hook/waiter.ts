// `wilco hook claude --wait`: runs in the background of an idle chat, until the host has a reason to wake it.
import { ask, type Outcome, runPath, SILENCE } from './ask.ts';

const { existsSync, readFileSync, rmSync, writeFileSync } = process.getBuiltinModule('node:fs');

const RETRY_PAUSE = 2000;

/** `claude -p` runs no hook in the background, so a waiter would keep it from ever starting. */
const isHeadless = (): boolean =>
  process.env.CLAUDE_CODE_SESSION_ATTENDED === '0' || process.env.CLAUDE_CODE_ENTRYPOINT === 'sdk-cli';

function isGone(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch {
    return true;
  }
}

/**
 * Every turn starts a waiter, and it is the host that ends the one before. Without a host they would pile up, so each
 * signs a file of its chat's. Gives a test of whether a later one has.
 */
function signUp(harness: number): () => boolean {
  const path = runPath(`waiter-${harness}.pid`);
  const isReplaced = (): boolean => !existsSync(path) || readFileSync(path, 'utf8') !== String(process.pid);
  writeFileSync(path, String(process.pid));
  process.on('exit', () => isReplaced() || rmSync(path)).on('SIGTERM', () => process.exit(0));
  return isReplaced;
}

/** Outlasts any host, and any refusal, since only the chat's next turn would start another waiter. */
export async function waitForWake(request: string): Promise<Outcome> {
  if (isHeadless()) return SILENCE;
  const harness = Number(process.env.CLAUDE_PID) || process.ppid;
  setInterval(() => isGone(harness) && process.exit(0), RETRY_PAUSE);
  let isReplaced: (() => boolean) | undefined;
  while (!isReplaced?.()) {
    const reply = await ask(request);
    if ('result' in reply) return reply.result;
    isReplaced ??= signUp(harness);
    await new Promise((resume) => setTimeout(resume, RETRY_PAUSE));
  }
  return SILENCE;
}
