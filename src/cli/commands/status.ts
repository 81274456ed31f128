import type { Command } from 'commander';
import { describeWorkspace } from '../../admin/doctor-agent.ts';
import { readStatus, type Status } from '../../admin/status.ts';
import { Home } from '../../home/home.ts';
import { shortKey } from '../../protocol/short-key.ts';

import { define } from '../help.ts';
import { isJson, note, paint, show, warn } from '../output.ts';
import { connect, findActingShell } from '../session.ts';
import { table } from '../text/layout.ts';

function describeKey({ me, hasRecoveryCode }: Status): string {
  const key = shortKey(me.pubkey);
  if (hasRecoveryCode === null) return key;
  if (hasRecoveryCode) return `${key}, with a recovery code`;
  return `${key}, ${paint('yellow', 'with no recovery code')}: run \`wilco key recovery\``;
}

function statusLines(status: Status): string[] {
  const { url, reachable, me, identity, sandbox, home, keeper, relay, host } = status;
  const formatProcess = ({ pid }: { pid: number | null }): string =>
    pid === null ? paint('dim', 'not running here') : `${paint('green', 'running')} (pid ${pid})`;
  const reach = reachable ? paint('green', 'is reachable') : paint('red', 'is not reachable');
  const caller = [
    ['workspace', url ? `${url} ${reach}` : reach],
    ['you', `${me.name ?? me.pubkey}, from ${identity}`],
  ];
  if (sandbox)
    return table([
      ...caller,
      ['sandbox', "yes: Wilco's home and processes are outside it, and cannot be seen from here"],
    ]);
  return table([
    ...caller,
    ['key', describeKey(status)],
    ['home', home],
    ['keeper', formatProcess(keeper)],
    ['relay', formatProcess(relay)],
    ['host', formatProcess(host)],
  ]);
}

async function status(): Promise<void> {
  const home = new Home();
  const found = await readStatus(home, findActingShell(home));
  show(found, statusLines);
  if (isJson() || found.warnings.length === 0) return;
  warn(...found.warnings);
  if (!found.sandbox) note('Run `wilco doctor` for details.');
}

async function report(): Promise<void> {
  show({ text: await describeWorkspace(connect()) }, ({ text }) => text);
}

export function register(program: Command): void {
  define(program, 'status', 'show what is running on this machine, and who you are', 'status').action(status);
  // The command that the built-in agent `doctor` runs.
  program.command('report', { hidden: true }).action(report);
}
