// Every path that a tool call may touch.
import { sep } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';

const SEPARATOR = ', ';
const MAX_JOINED_PATHS = 30;
/** The arguments that may name a file that is not among a call's locations, such as where a file is moved to. */
const PATH_ARGUMENT = /^((file|new|move|target|destination)_?)?path$|^destination$/i;

/**
 * Hermes gives the files of one patch as one path, joined by commas. A name may have a comma too, so this lists every
 * way to read the text.
 */
function readingsOf(path: string, cwd: string): string[] {
  const parts = (path.startsWith(cwd + sep) ? `.${path.slice(cwd.length)}` : path).split(SEPARATOR);
  if (parts.length > MAX_JOINED_PATHS)
    throw new Error(`The call names more than ${MAX_JOINED_PATHS} files in one path.`);
  return parts.flatMap((_, start) =>
    parts.slice(start).map((_, n) => parts.slice(start, start + n + 1).join(SEPARATOR)),
  );
}

/** Empty if the runtime reports no path, since its arguments alone may not name them all. */
export function pathsOf({ kind, locations, content, rawInput }: ToolCallUpdate, cwd: string): string[] {
  const diffs = (content ?? []).flatMap((item) => (item.type === 'diff' ? [item] : []));
  const reported = [...(locations ?? []), ...diffs].map(({ path }) => path);
  if (reported.length === 0) return [];
  const inArguments = Object.entries(z.looseObject({}).safeParse(rawInput).data ?? {}).flatMap(([name, value]) =>
    PATH_ARGUMENT.test(name) && typeof value === 'string' ? value : [],
  );
  const paths = [...reported, ...inArguments];
  return kind === 'edit' ? paths.flatMap((path) => readingsOf(path, cwd)) : paths;
}
