// Fills a sandboxed agent's home at each start. The host writes the files in a folder of its own, and they are copied
// from inside the sandbox, where a link that the agent has left in its home leads nowhere.
import { chmodSync, copyFileSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { AgentSpec } from '../../home/agents.ts';
import { listFolder, writePrivate } from '../../home/files.ts';
import { quote } from '../runtimes/process/shell.ts';
import type { SandboxFolders } from './folders.ts';
import type { HomeContents } from './needs.ts';
import { ancestorsOf } from './paths.ts';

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
  /** What its runtime needs there. */
  contents: HomeContents;
}

function writeContents(folder: string, { texts, copies, links }: HomeContents): void {
  for (const name of listFolder(folder)) rmSync(join(folder, name), { recursive: true, force: true });
  const place = (path: string): string => {
    mkdirSync(dirname(join(folder, path)), { recursive: true, mode: 0o700 });
    return join(folder, path);
  };
  for (const [path, source] of Object.entries(copies)) {
    copyFileSync(source, place(path));
    // The owner's may be read-only, as in a Nix store.
    chmodSync(join(folder, path), (statSync(source).mode & 0o100) | 0o600);
  }
  for (const [path, text] of Object.entries(texts)) {
    writePrivate(place(path), text, { flush: false });
    if (text.startsWith('#!')) chmodSync(join(folder, path), 0o700);
  }
  for (const [path, target] of Object.entries(links)) symlinkSync(target, place(path));
}

/** Commands that make room for these paths, whatever the agent has left on the way to them. */
function clear(paths: string[]): string[] {
  const parents = [...new Set(paths.flatMap(ancestorsOf))].filter((path) => path !== '.').sort();
  const quoted = (list: string[]): string => list.map((path) => quote(`./${path}`)).join(' ');
  return [
    `for it in ${quoted(parents)}; do if [ -L "$it" ] || [ -f "$it" ]; then rm -f "$it"; fi; done`,
    `chmod u+rwx ${quoted(parents)} 2>/dev/null`,
    `rm -rf ${quoted(paths)} 2>/dev/null || { chmod -R u+rwX ${quoted(paths)} 2>/dev/null; rm -rf ${quoted(paths)}; }`,
  ];
}

/** Returns the command that copies the files into the home, and empties the agent's temporary folder. */
export async function prepareHome({ agent, folders, PATH, trustedPath, contents }: HomeOptions): Promise<string> {
  const texts = { '.gitconfig': await gitConfig(agent, trustedPath), ...shellProfiles(PATH), ...contents.texts };
  writeContents(folders.homeFiles, { ...contents, texts });
  const [home, tmp] = [quote(folders.home), quote(folders.tmp)];
  return [
    `chmod -R u+rwX ${tmp}; find ${tmp} -mindepth 1 -delete`,
    `chmod u+rwx ${home} && cd ${home} || exit`,
    ...clear([...Object.keys(texts), ...contents.replaced]),
    `cp -RP ${quote(folders.homeFiles)}/. .`,
  ].join('\n');
}
