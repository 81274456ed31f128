import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { addPuppet } from '../agents/puppet.ts';
import { place } from '../agents/scripted.ts';
import { describeWith, sandbox } from '../support/needs.ts';
import { isAlive, withDescendants } from '../support/processes.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { beginTurn, startServer } from './support.ts';

/** Leaves its parent, its session and its variables behind, and ignores a polite signal. */
const DAEMON = `(env -i setsid sh -c 'trap "" TERM; touch started; exec sleep 987' >/dev/null 2>&1 &); until test -e started; do sleep 0.05; done`;

const commandOf = (pid: number) =>
  execFileSync('sh', ['-c', `ps -ww -o args= -p ${pid} || true`], { encoding: 'utf8' });

/** All that the host has started for its agents. */
function familyOf(host: number) {
  const processes = withDescendants([host])
    .slice(1)
    .map((pid) => ({ pid, command: commandOf(pid) }));
  const find = (pattern: RegExp) => processes.find(({ command }) => pattern.test(command));
  const [wrapper, daemon] = [find(/sandbox-wrapper/), find(/^sleep 987/)];
  expect([wrapper, daemon, find(/^bwrap/), find(/^socat/)]).not.toContain(undefined);
  const folder = wrapper?.command.trim().split(' ').at(-1) as string;
  const areGone = () => !processes.some(({ pid }) => isAlive(pid)) && !existsSync(folder);
  return {
    wrapper: wrapper?.pid as number,
    daemon: daemon?.pid as number,
    allGone: () => until('no process is left', areGone),
  };
}

async function startBusyAgent(env = {}) {
  const { ada, host } = await startWorkspace({ env: { ...LONG_LEASE, WILCO_RESTART_PAUSE: '100ms', ...env } });
  const network = [`localhost:${(await startServer()).port}`];
  const scout = await addPuppet(ada, 'scout', { sandbox: true, network });
  const turn = await beginTurn(ada, 'scout', scout);
  await turn.shell(DAEMON);
  const family = await until('the daemon runs', () => familyOf(host.pid as number));
  return { ada, host, scout, turn, family };
}

describeWith(sandbox, "a sandboxed agent's processes", () => {
  test('end when it is stopped, and its checkout is left as it was', async () => {
    const { ada, scout, family } = await startBusyAgent();
    await ada.wilco('agents', 'stop', 'scout');
    await family.allGone();
    expect(readdirSync(scout.dir).filter((name) => name.startsWith('.'))).toEqual([]);
  });

  test('end when it falls asleep', async () => {
    const { turn, family } = await startBusyAgent({ WILCO_IDLE: '1s' });
    turn.end('Done.');
    await family.allGone();
  });

  test('end when its host is killed, with no new host to clean up', async () => {
    const { host, family } = await startBusyAgent();
    await host.kill();
    await family.allGone();
  });

  test('end when its wrapper is killed, and the turn runs again in a new sandbox', async () => {
    const { ada, scout, turn, family } = await startBusyAgent();
    process.kill(family.wrapper, 'SIGKILL');
    await family.allGone();
    const again = await scout.nextTurn();
    expect(await again.tool('search', { text: 'go' })).toContain('@scout go');
    again.end('Back.');
    await untilDelivery(ada.client, turn.id, { state: 'answered' });
  });

  test('end when an exec turn is cancelled, and the next turn reads its context and is answered', async () => {
    const { ada, host } = await startWorkspace({ env: LONG_LEASE });
    const cwd = `${ada.dir}/project`;
    execFileSync('mkdir', [cwd]);
    const command = `test -e started && exec grep -o '"from":"ada"' "$WILCO_CONTEXT"; ${DAEMON}; sleep 986`;
    await place(ada, { name: 'scout', runtime: { type: 'exec', command }, cwd, sandbox: true });
    const { id } = await ada.client.send('general', '@scout go');
    const { daemon } = await until('the daemon runs', () => familyOf(host.pid as number));
    await ada.wilco('cancel', id);
    await until('the daemon is gone', () => !isAlive(daemon));

    const next = await ada.client.send('general', '@scout again');
    await untilDelivery(ada.client, next.id, { state: 'answered' });
    expect((await threadOf(ada.client, next.id)).at(-1)?.text).toBe('"from":"ada"');
  });
});
