import type { Command } from 'commander';
import { attempt, failed } from '../../admin/doctor/attempt.ts';
import { diagnose } from '../../admin/doctor/doctor.ts';
import { findAgentShell, notForAgents } from '../../home/agent-shell.ts';
import { Home } from '../../home/home.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { diagnosisLines } from '../text/diagnosis.ts';

/** It looks with the owner's key. Unlike other such commands it goes on past a damaged file, and names that. */
async function keepAgentsOut(home: Home): Promise<void> {
  const shell = await attempt(() => findAgentShell(home));
  if (shell && !failed(shell)) throw notForAgents(shell, '`wilco doctor`');
  if (shell?.code === 'auth_error') throw shell;
}

async function doctor(options: { fix?: boolean; dryRun?: boolean }): Promise<void> {
  const home = new Home();
  await keepAgentsOut(home);
  const diagnosis = await diagnose({ home, bin }, options);
  show(diagnosis, (it) => diagnosisLines(it, Boolean(options.fix || options.dryRun)));
  if (diagnosis.findings.some(({ level }) => level === 'error')) process.exitCode = 1;
}

export function register(program: Command): void {
  define(program, 'doctor', 'find what is wrong, and say how to mend it', 'doctor', 'doctor --fix --dry-run')
    .option('--fix', 'merge chats that are listed twice')
    .option('--dry-run', 'say what --fix would do, and change nothing')
    .action(doctor);
}
