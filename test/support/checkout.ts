import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './programs.ts';

/** What a clone would hold if all were committed. */
export const projectFiles = () =>
  execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT, encoding: 'utf8' })
    .split('\0')
    .filter((file) => file && existsSync(join(ROOT, file)));

export function copyProject(dir: string) {
  for (const file of projectFiles()) cpSync(join(ROOT, file), join(dir, file));
}

/** Makes a folder a repository, with all that it holds in one commit. */
export function commitAll(dir: string) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const script =
    'git init -q && git add . && git -c user.name=ada -c user.email=ada@localhost commit -qm First --allow-empty';
  execFileSync('/bin/sh', ['-c', script], { cwd: dir, env, stdio: 'pipe' });
}
