// What the commands that change a key have in common.
import { type ChangedKey, finishKeyChange } from '../admin/account/change-key.ts';
import { findAgentShell } from '../home/agent-shell.ts';
import type { Home } from '../home/home.ts';
import { messageOf } from '../protocol/errors.ts';
import type { ResetEffects } from '../protocol/operations/keys.ts';
import { confirm, isInteractive } from './confirm.ts';
import { userError } from './input.ts';
import { note, showProgress, warn } from './output.ts';
import { changedKeyLines, resetEffectLines } from './text/keys.ts';

export function showKeyChange(home: Home, changed: ChangedKey): void {
  showProgress(changed, (safe) => changedKeyLines(safe, home.findKey('host')?.pubkey));
  warn(...changed.warnings);
}

/** Never throws, so that no trouble here keeps a command such as `doctor` or `down` from running. */
export async function resumeKeyChange(home: Home): Promise<void> {
  try {
    if (findAgentShell(home)) return;
    const changed = await finishKeyChange(home, process.env.WILCO_RELAY_URL?.trim() || undefined);
    if (!changed) return;
    note(`Finished a change of ${changed.name}'s key that was cut short.`);
    showKeyChange(home, changed);
  } catch (error) {
    warn(`A change of key was cut short, and cannot be finished: ${messageOf(error)}`);
  }
}

/** Says what a reset will not keep, and on a terminal asks. */
export async function announceReset(effects: ResetEffects, question: string, yes = false): Promise<void> {
  showProgress(effects, resetEffectLines);
  if (!yes && isInteractive() && !(await confirm(question))) throw userError('Nothing was changed.');
}
