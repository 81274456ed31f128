// A workspace with one agent, scout, that runs a real runtime in a real repository against the stand-in model.
import { execFileSync } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { beforeAll, expect, onTestFailed } from 'vitest';
import type { Delivery } from '../../src/client/index.ts';
import { type AgentSpec, type HostedAgent, listAgents, type PresetName } from '../../src/home/agents.ts';
import { harnessNames } from '../../src/protocol/terminal-chats.ts';
import { place } from '../agents/scripted.ts';
import type { Machine } from '../support/machine.ts';
import type { Env } from '../support/processes.ts';
import { suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { startWorkspace, threadOf } from '../support/workspace.ts';
import { type Reply, startModel, type ToolUse } from './model.ts';
import { offlineEnv, writeFiles } from './settings.ts';
import { RUNTIME_TIMEOUT_MS } from './terminal.ts';

export interface RealRuntime {
  /** What to give `--model`, and what the provider is then asked for. */
  model: { chosen: string; asked: string };
  /** The variables, and the files under HOME, that point it at the stand-in and turn its retries off. They deny `touch forbidden`. */
  settings(url: string): { env: Env; files?: Record<string, string> };
  write(path: string, content: string): ToolUse;
  /** Left out if it reads only with its shell. */
  read?(path: string): ToolUse;
  readsOnlyItsDirectory?: boolean;
  shell(command: string, workdir?: string): ToolUse;
  /** Its file of instructions for every project, under HOME. */
  instructions: string;
  /** Whether its shell tool takes `workdir`, which the owner must then be shown. */
  hasWorkdir?: boolean;
  /** Its program's name, if its package gives it another than the preset's. */
  program?: string;
  /** Folders to put first on the PATH. */
  path?: string[];
  /** In the sandbox it asks only about an MCP server's tools. */
  refusesAllowAsk?: boolean;
  /** It has no rule that denies a command. */
  deniesNothing?: boolean;
  /** It never asks for permission, and takes no MCP server. */
  isBare?: boolean;
  /** Cases for this runtime alone. */
  more?(bench: Bench): void;
  /** The same, for cases that change the agent's settings. */
  last?(bench: Bench): void;
}

export const OWNERS_INSTRUCTION = 'Always spell colour with a u.';

const PROJECT = {
  'package.json': JSON.stringify({ scripts: { test: 'node --test --test-reporter=tap' } }),
  'sum.test.js': "require('node:test')('adds', () => require('node:assert').equal(require('./sum.js')(2, 3), 5));\n",
};

export type Bench = ReturnType<typeof setUpBench>;

export function setUpBench(preset: PresetName, real: RealRuntime, program: string) {
  const scope = suiteScope();
  const isHarness = harnessNames.some((name) => name === preset);
  let ada: Machine;
  let model: Awaited<ReturnType<typeof startModel>>;
  let added: HostedAgent;
  const cwd = () => join(ada.dir, 'project');
  const git = (...args: string[]) => execFileSync('git', args, { cwd: cwd(), env: ada.env, encoding: 'utf8' }).trim();

  beforeAll(async () => {
    model = await startModel(scope);
    ({ ada } = await startWorkspace(
      { env: { WILCO_LEASE: '15s', WILCO_RECHECK: '2s', WILCO_RETRY_PAUSE: '1s' } },
      scope,
    ));
    const { env, files = {} } = real.settings(model.url);
    const gitConfig = '[user]\nname = Ada\nemail = ada@example.com\n';
    writeFiles(ada.dir, { ...files, [real.instructions]: OWNERS_INSTRUCTION, '.gitconfig': gitConfig });
    writeFiles(cwd(), PROJECT);
    for (const command of ['init --quiet -b main', 'add -A', 'commit --quiet -m Start']) git(...command.split(' '));
    if (isHarness) await ada.wilco('setup', preset);
    const flags = Object.entries({ ...env, ...offlineEnv(ada.dir, model.url) }).map((it) => `--env=${it.join('=')}`);
    // The pinned copy comes first, and the host's own PATH does not have it.
    const { code, stderr } = await ada.run(
      [
        'agents',
        'add',
        'scout',
        '--runtime',
        preset,
        '--cwd',
        cwd(),
        '--model',
        real.model.chosen,
        '--parallel=2',
        ...flags,
      ],
      { env: { PATH: [...(real.path ?? []), dirname(program), ada.env.PATH].join(delimiter) } },
    );
    expect(code, stderr).toBe(0);
    expect(stderr).not.toContain('agents login');
    added = listAgents(ada.home).find(({ name }) => name === 'scout') as HostedAgent;
  }, RUNTIME_TIMEOUT_MS);

  const eventually = <Seen>(what: string, look: () => Seen | Promise<Seen>, accept?: (seen: Seen) => unknown) =>
    until(what, look, accept, RUNTIME_TIMEOUT_MS);
  const status = () => ada.client.call('agents.get', { name: 'scout' });

  async function ask(text: string, ...replies: Array<Reply | Promise<Reply>>) {
    model.play(...replies);
    const { id } = await ada.wilco('send', 'general', `@scout ${text}`);
    // Or the cases after a failed one would wait behind its turn.
    onTestFailed(async () => void (await ada.run(['cancel', id])));
    return id;
  }

  /** Fails at once if the delivery ends in another way, or needs an approval that is not expected. */
  async function reaches(id: string, wanted: Partial<Delivery>) {
    const look = async () => (await ada.client.call('deliveries', { id })).deliveries[0] as Delivery;
    const isThere = ({ state, reason }: Delivery) =>
      ['answered', 'failed', 'cancelled'].includes(state) ||
      ['approval', 'crashed'].includes(reason ?? '') ||
      (state === wanted.state && reason === wanted.reason);
    const delivery = await eventually(`the delivery is ${JSON.stringify(wanted)}`, look, isThere);
    const [request] = await ada.client.call('approvals.list', {});
    expect(delivery, request?.command ?? (await status()).lastError?.text).toMatchObject(wanted);
    return delivery;
  }

  const agentTextsIn = async (id: string) =>
    (await threadOf(ada.client, id)).filter(({ from }) => from === 'scout').map(({ text }) => text);

  async function expectAnswer(id: string, text: string) {
    const delivery = await reaches(id, { state: 'answered' });
    expect(await agentTextsIn(id)).toEqual([text]);
    return delivery;
  }

  /** Gives scout the settings that it was added with, and these changes. `agents edit` would start it once more. */
  async function change({ env, ...changes }: Partial<AgentSpec>) {
    await place(ada, { ...added, ...changes, env: { ...added.env, ...env } });
    await ada.wilco('agents', 'sleep', 'scout');
  }

  const parts = { ada: () => ada, model: () => model, cwd, git, scope, isHarness };
  return { ...parts, eventually, status, ask, reaches, expectAnswer, agentTextsIn, change };
}
