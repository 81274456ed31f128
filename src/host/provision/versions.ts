// Refuses a runtime that is too old to work, since it would pass the handshake and then hang.
import { execa } from 'execa';
import { WilcoError } from '../../protocol/errors.ts';
import { MINUTE } from '../../protocol/time.ts';
import type { Preset } from '../runtimes/presets.ts';

/** Undefined if the program does not say. */
async function versionOf(program: string, cwd: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const options = { cwd, env, extendEnv: false, stdin: 'ignore', all: true, timeout: MINUTE, reject: false } as const;
  const { all, failed } = await execa(program, ['--version'], options);
  return failed ? undefined : /\d+\.\d+\.\d+/.exec(all)?.[0];
}

const isOlder = (version: string, than: string): boolean => version.localeCompare(than, 'en', { numeric: true }) < 0;

export async function checkVersions({ title, needs }: Preset, cwd: string, env: NodeJS.ProcessEnv): Promise<void> {
  if (!needs?.oldest) return;
  const { program, install, oldest } = needs;
  const [version, node] = await Promise.all([versionOf(program, cwd, env), versionOf('node', cwd, env)]);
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
