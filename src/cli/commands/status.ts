import type { Command } from 'commander';
import { describeWorkspace } from '../../admin/report.ts';
import { readStatus, type Status } from '../../admin/status.ts';
import { Home } from '../../home/home.ts';
import { define } from '../help.ts';
import { isJson, note, paint, show, warn } from '../output.ts';
import { actingShell, connect } from '../session.ts';
import { table } from '../text/layout.ts';

function statusLines({ url, reachable, me, identity, home, keeper, relay, host }: Status): string[] {
  const state = ({ pid }: { pid: number | null }): string =>
    pid === null ? paint('dim', 'not running here') : `${paint('green', 'running')} (pid ${pid})`;
  return table([
    ['workspace', `${url} ${reachable ? paint('green', 'answers') : paint('red', 'does not answer')}`],
    ['you', `${me.name ?? me.pubkey}, from ${identity}`],
    ['home', home],
    ['keeper', state(keeper)],
    ['relay', state(relay)],
    ['host', state(host)],
  ]);
}

async function status(): Promise<void> {
  const home = new Home();
  const found = await readStatus(home, actingShell(home));
  show(found, statusLines);
  if (isJson() || found.warnings.length === 0) return;
  warn(...found.warnings);
  note('`wilco doctor` tells more.');
}

async function report(): Promise<void> {
  show({ text: await describeWorkspace(connect()) }, ({ text }) => text);
}

export function register(program: Command): void {
  define(program, 'status', 'show what runs here, and who I am', 'status').action(status);
  // The command behind the agent `doctor`.
  program.command('report', { hidden: true }).action(report);
}
