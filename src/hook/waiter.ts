// `wilco hook claude --wait`: runs in the background of an idle chat, until the host has a reason to wake it.
import { callHost, type HookResult, NO_OUTPUT, runPath } from './host-client.ts';

const { existsSync, readFileSync, rmSync, writeFileSync } = process.getBuiltinModule('node:fs');

const RETRY_PAUSE_MS = 2000;

/** `claude -p` runs every hook in the foreground, so a waiter would block it from ever starting. */
const isHeadless = (): boolean =>
  process.env.CLAUDE_CODE_SESSION_ATTENDED === '0' || process.env.CLAUDE_CODE_ENTRYPOINT === 'sdk-cli';

function hasExited(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch {
    return true;
  }
}

/**
 * Every turn starts a waiter, and the host stops the previous one. Without a host, waiters would pile up, so each
 * writes its pid to a file for its chat. Returns a function that checks whether a later waiter has replaced this one.
 */
function registerWaiter(harnessPid: number): () => boolean {
  const path = runPath(`waiter-${harnessPid}.pid`);
  const isReplaced = (): boolean => !existsSync(path) || readFileSync(path, 'utf8') !== String(process.pid);
  writeFileSync(path, String(process.pid));
  process.on('exit', () => isReplaced() || rmSync(path)).on('SIGTERM', () => process.exit(0));
  return isReplaced;
}

/** Keeps waiting through host restarts and errors, because no other waiter starts until the chat's next turn. */
export async function waitForWake(request: string): Promise<HookResult> {
  if (isHeadless()) return NO_OUTPUT;
  const harnessPid = Number(process.env.CLAUDE_PID) || process.ppid;
  setInterval(() => hasExited(harnessPid) && process.exit(0), RETRY_PAUSE_MS);
  let isReplaced: (() => boolean) | undefined;
  while (!isReplaced?.()) {
    const reply = await callHost(request);
    if ('result' in reply) return reply.result;
    isReplaced ??= registerWaiter(harnessPid);
    await new Promise((resume) => setTimeout(resume, RETRY_PAUSE_MS));
  }
  return NO_OUTPUT;
}
