// Refuses a runtime that is too old to work, since it would pass the handshake and then hang.
import type { AgentSpec } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type Executor, runCommand } from '../core/executor.ts';
import type { Preset } from '../runtimes/presets.ts';
import { withTrial } from './trial.ts';

/** Undefined if the program does not say. */
async function versionOf(program: string, executor: Executor): Promise<string | undefined> {
  return /\d+\.\d+\.\d+/.exec(
    await runCommand(executor, `said=$(${program} --version 2>&1) && echo "$said"; true`),
  )?.[0];
}

const isOlder = (version: string, than: string): boolean => version.localeCompare(than, 'en', { numeric: true }) < 0;

export async function checkVersions(home: Home, spec: AgentSpec, { title, needs }: Preset): Promise<void> {
  if (!needs?.oldest) return;
  const { program, install, oldest } = needs;
  const [version, node] = await withTrial(home, spec, ({ executor }) =>
    Promise.all([versionOf(program, executor), versionOf('node', executor)]),
  );
  const isNodeOld = node !== undefined && isOlder(node, oldest.node);
  if (version !== undefined && isOlder(version, oldest.version)) {
    const fix = `${isNodeOld ? `Install Node ${oldest.node} or later, and then run` : 'Run'} \`${install}\`.`;
    throw new WilcoError(
      'user_error',
      `This is ${title} ${version}, and Wilco needs ${oldest.version} or later. ${fix}`,
    );
  }
  if (isNodeOld) {
    const fix = 'Put a newer Node first on the PATH, and try again.';
    throw new WilcoError('user_error', `${title} needs Node ${oldest.node} or later, and the PATH has ${node}. ${fix}`);
  }
}
