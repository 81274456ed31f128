// Fills a sandboxed agent's home at each start. The host writes the files in a folder of its own, and they are copied
// from inside the sandbox, where a link that the agent has left in its home leads nowhere.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { AgentSpec } from '../../home/agents.ts';
import { writePrivate } from '../../home/files.ts';
import { quote } from '../runtimes/process/shell.ts';
import type { SandboxFolders } from './folders.ts';

/** Texts by their paths in the home. */
type HomeFiles = Record<string, string>;

const gitValue = (text: string): string => JSON.stringify(text.replace(/\p{Cc}/gu, ' '));

/** Only the owner's name and address. The rest of their configuration may hold tokens, or need their signing key. */
async function gitConfig({ name }: AgentSpec, PATH: string): Promise<string> {
  const read = async (key: string): Promise<string> =>
    (await execa('git', ['config', '--global', '--includes', key], { cwd: '/', env: { PATH }, reject: false }))
      .stdout ?? '';
  const [user, email] = await Promise.all([read('user.name'), read('user.email')]);
  return `[user]\n\tname = ${gitValue(user || name)}\n\temail = ${gitValue(email || `${name}@wilco.invalid`)}\n`;
}

/** A runtime may use a login shell, in which the system's profile resets PATH. */
const shellProfiles = (PATH: string): HomeFiles =>
  Object.fromEntries(['.profile', '.bash_profile', '.zprofile'].map((name) => [name, `export PATH=${quote(PATH)}\n`]));

export interface HomeOptions {
  agent: AgentSpec;
  folders: SandboxFolders;
  /** The agent's. */
  PATH: string;
  trustedPath: string;
}

/** Returns the command that copies the files into the home, and empties the agent's temporary folder. */
export async function prepareHome({ agent, folders, PATH, trustedPath }: HomeOptions): Promise<string> {
  const files: HomeFiles = { '.gitconfig': await gitConfig(agent, trustedPath), ...shellProfiles(PATH) };
  for (const [path, text] of Object.entries(files)) {
    rmSync(join(folders.homeFiles, path), { force: true });
    writePrivate(join(folders.homeFiles, path), text, { flush: false });
  }
  const [home, tmp] = [quote(folders.home), quote(folders.tmp)];
  return [
    `chmod -R u+rwX ${tmp}; find ${tmp} -mindepth 1 -delete`,
    `chmod u+rwx ${home} && cd ${home} && rm -rf -- ${Object.keys(files).map(quote).join(' ')} && cp -R ${quote(folders.homeFiles)}/. .`,
  ].join('\n');
}
