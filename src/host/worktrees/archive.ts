import { PassThrough, type Readable } from 'node:stream';
import { execa } from 'execa';
import type { Repositories } from './repositories.ts';

/**
 * Streams a tar archive of paths in the owner's checkout, with links kept as links. An agent that works there could
 * replace a folder by a link while tar reads it, so tar runs in a sandbox that shows it only the checkout.
 */
export async function withArchive(
  { layout, executor, trustedPath, signal }: Repositories,
  paths: string[],
  read: (archive: Readable) => Promise<void>,
): Promise<void> {
  const { root } = layout.repository;
  const options = { cwd: root, variables: { PATH: trustedPath }, alsoReadable: [root] };
  const { file, args, cwd, env } = await executor.prepare('exec tar -c -f - --null -T -', options);
  const input = paths.map((path) => `./${path}\0`).join('');
  const streams = { input, buffer: { stdout: false } };
  const tar = execa(file, args, { cwd, env, extendEnv: false, cancelSignal: signal, reject: false, ...streams });
  try {
    await read(tar.stdout.pipe(new PassThrough()));
  } finally {
    tar.stdout.destroy();
  }
  const { exitCode, stderr } = await tar;
  // GNU tar exits with 1 if a file changed while it was read. So does a sandbox that fails, but it writes no archive.
  if (exitCode !== 0 && exitCode !== 1)
    throw new Error(`tar failed in ${root}: ${stderr || `it ended with ${exitCode}`}`);
}
