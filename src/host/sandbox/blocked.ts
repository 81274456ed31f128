// Recognises, in a tool's output, what the sandbox has blocked, and says which flag would allow it. The kernel tells
// nobody of a refusal, so the output is all there is to go by.
import { dirname, resolve, sep } from 'node:path';
import { shellQuote } from '../../protocol/explain.ts';
import type { Block } from '../runtimes/show-block.ts';
import { isProtectedName } from './checkout.ts';
import type { FileAccess } from './file-access.ts';
import { isWithinAny } from './paths.ts';

export interface BlockContext {
  access: Pick<FileAccess, 'hidden' | 'readable' | 'writable' | 'ownerHomes'>;
  cwd: string;
  wilcoHome: string;
}

const SCRATCH_FOLDERS = ['/tmp', '/var/tmp'];
/** An error comes last, and a tool may print megabytes. */
const SCANNED_LENGTH = 20_000;
export const MAX_LINE_LENGTH = 1000;

const WRITE_ERROR = /read-only file system|EROFS|permission denied|EACCES/i;
const MISSING_ERROR = /no such file|ENOENT|file (does not exist|not found)/i;
const SOCKET_ERROR = /(listen|connect) EPERM.*\/|(socket|\.sock\b).*operation not permitted/i;
/** Claude's file tools name the directory, and not the file that is missing. */
const DIRECTORY_NOTE = /Note: your current working directory is .*/;
const REFUSED_PORT = /(?:ECONNREFUSED (?:127\.0\.0\.1|::1):|(?:localhost|127\.0\.0\.1)\)?"?,? port )(\d{2,5})\b/;
/** A path may have spaces only where its end is clear. None of these has a character that a shell would act on. */
const SPACED_PATH = /\/[\p{L}\p{M}\d_@+.=/ -]*[\p{L}\p{M}\d_@+-]/u.source;
const PATH_FORMS = [
  `(?<=['"\`‘]|: )${SPACED_PATH}(?=['"\`’]|: )`,
  `(?<=not found: )${SPACED_PATH}$`,
  /(?<=^|[\s'"`‘(])(?:\/|\.(?=\w))[\w@+.=/-]*[\w@+-](?=$|[\s'"`’):,]|\.$)/u.source,
];
const PATH = new RegExp(PATH_FORMS.join('|'), 'gu');

function findFileBlock(line: string, path: string, context: BlockContext): Block | undefined {
  const { access, wilcoHome } = context;
  const { ownerHomes } = access;
  const isWrite = WRITE_ERROR.test(line);
  if (isWithinAny(access.writable, path)) {
    const name = isWrite && /read-only|EROFS/i.test(line) ? path.split(sep).find(isProtectedName) : undefined;
    return name ? { what: `keeps ${name} read-only in the owner's checkout`, flags: '--worktree' } : undefined;
  }
  if (isWithinAny(SCRATCH_FOLDERS, path) && !isWithinAny(ownerHomes, path)) return undefined;
  const isHidden = isWithinAny(access.hidden, path) && !isWithinAny(access.readable, path);
  if (!isHidden && !/read-only|EROFS/i.test(line)) return undefined;

  const what = isWrite ? `blocked a write to ${path}` : `hides ${path}`;
  const isSecret = isWithinAny([wilcoHome], path) || /\/\.(ssh|gnupg|aws|kube|netrc)(\/|$)/.test(path);
  const opened = isWrite ? dirname(path) : path;
  const isTooWide = opened === sep || ownerHomes.some((home) => isWithinAny([opened], home));
  return { what, flags: isSecret || isTooWide ? null : `--${isWrite ? 'writable' : 'readable'} ${shellQuote(opened)}` };
}

function findInLine(line: string, context: BlockContext): Block | undefined {
  if (SOCKET_ERROR.test(line)) return { what: 'blocked a Unix socket', flags: '--unix-sockets' };
  const port = /refused|failed|couldn't connect/i.test(line) && REFUSED_PORT.exec(line)?.[1];
  if (port)
    return { what: `hides any server on port ${port} of the host's machine`, flags: `--network localhost:${port}` };
  if (!WRITE_ERROR.test(line) && !MISSING_ERROR.test(line)) return undefined;
  // An error may start with the path of the program that reports it.
  const path = line.replace(DIRECTORY_NOTE, '').match(PATH)?.at(-1);
  return path === undefined ? undefined : findFileBlock(line, resolve(context.cwd, path), context);
}

export const findBlocks = (output: string, context: BlockContext): Block[] =>
  output
    .slice(-SCANNED_LENGTH)
    .split('\n')
    .flatMap((line) => (line.length <= MAX_LINE_LENGTH && findInLine(line, context)) || []);

/** A runtime's own tool may fail to read a file without naming it. This is what a shell would have printed. */
export function errorOfFailedRead(title: string): string {
  const [, path] = /(?:^|\s)'?(\/.*?)'?(?: \([^/]*\))?$/.exec(title.slice(0, MAX_LINE_LENGTH)) ?? [];
  return path === undefined ? '' : `'${path}': No such file`;
}
