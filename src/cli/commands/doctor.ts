import type { Command } from 'commander';
import { diagnose } from '../../admin/doctor/doctor.ts';
import { isError, tryCatch } from '../../admin/doctor/try-catch.ts';
import { findAgentShell, peopleOnlyError } from '../../home/agent-shell.ts';
import { Home } from '../../home/home.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { diagnosisLines } from '../text/diagnosis.ts';

/**
 * `doctor` uses the owner's key, so agents may not run it. Unlike the other people-only commands, it continues past a
 * damaged file, in order to report that file.
 */
async function rejectAgentShell(home: Home): Promise<void> {
  const shell = await tryCatch(() => findAgentShell(home));
  if (shell && !isError(shell)) throw peopleOnlyError(shell, '`wilco doctor`');
  if (shell?.code === 'auth_error') throw shell;
}

async function doctor(options: { fix?: boolean; dryRun?: boolean }): Promise<void> {
  const home = new Home();
  await rejectAgentShell(home);
  const diagnosis = await diagnose({ home, bin }, options);
  show(diagnosis, (it) => diagnosisLines(it, Boolean(options.fix || options.dryRun)));
  if (diagnosis.findings.some(({ level }) => level === 'error')) process.exitCode = 1;
}

export function register(program: Command): void {
  define(program, 'doctor', 'find problems, and show how to fix them', 'doctor', 'doctor --fix --dry-run')
    .option('--fix', 'merge chats that are listed twice')
    .option('--dry-run', 'show what --fix would do, without changing anything')
    .action(doctor);
}
