// Reads the MCP servers from a file that Claude, Cursor, Gemini, VS Code or Windsurf uses.
import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { byteLength } from '../../protocol/event.ts';
import { isReservedServerName, type McpServerSpec } from '../agents.ts';
import { readText } from '../files.ts';
import { findServerEntries } from './entries.ts';
import { isDisabled, isWilcoServer, parseServer } from './server.ts';

export interface McpServers {
  servers: Record<string, McpServerSpec>;
  /** What was left out, and why. */
  warnings: string[];
}

/** Claude Code keeps its history in the same file as its servers. */
const MAX_FILE_MIB = 16;
/** The masked settings must fit in a host's reply. */
const MAX_SERVERS_KIB = 48;
const MAX_NAME_LENGTH = 64;
const EDITOR_FOLDER = /^\.(vscode|cursor|gemini|claude|roo|windsurf)$/;

/** Starts the message of any error that `work` throws with `place`. */
function at<Result>(place: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw new WilcoError('user_error', `${place}: ${messageOf(cause)}`, { cause });
  }
}

function readFile(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error('there is no such file.');
  if (!stats.isFile() && !stats.isFIFO())
    throw new Error('it is not a file. Give the JSON file that lists the servers.');
  if (stats.size > MAX_FILE_MIB * 2 ** 20) throw new Error(`the limit is ${MAX_FILE_MIB} MiB.`);
  return readText(path);
}

/** The folder that the file's relative paths start from. */
function projectOf(path: string): string {
  const folder = dirname(path);
  return EDITOR_FOLDER.test(basename(folder)) ? dirname(folder) : folder;
}

/** A server's name becomes part of its tools' names, where providers allow only these characters. */
function toServerName(given: string): string {
  const name = given.replace(/[^\w-]+/g, '-').replace(/^[-_]+|-+$/g, '');
  if (name === '' || name.length > MAX_NAME_LENGTH)
    throw new Error(`a name must have 1 to ${MAX_NAME_LENGTH} of the characters a-z, 0-9, - and _. Rename it.`);
  if (isReservedServerName(name)) throw new Error("its tools would pass for Wilco's own. Rename it.");
  return name;
}

/** Variables such as `${TOKEN}` are filled in from `env` now, since the host's environment may not have them. */
export function readMcpFiles(paths: string[], env: NodeJS.ProcessEnv = process.env): McpServers {
  const servers = new Map<string, McpServerSpec>();
  const warnings: string[] = [];
  for (const path of paths) {
    for (const [given, entry] of at(path, () => findServerEntries(readFile(path)))) {
      const place = `${path}, server ${JSON.stringify(given)}`;
      const warn = (text: string): void => void warnings.push(`${place}: ${text}`);
      at(place, () => {
        if (isDisabled(entry)) return warn('it is disabled, so it is left out.');
        if (isWilcoServer(given, entry)) return warn("it is left out, since every agent has Wilco's tools already.");
        const name = toServerName(given);
        if ([...servers.keys()].some((other) => other.toLowerCase() === name.toLowerCase()))
          throw new Error(`another server is also called ${name}. Rename one of them.`);
        servers.set(name, parseServer(entry, { project: projectOf(path), env, warn }));
        if (byteLength(JSON.stringify([...servers])) > MAX_SERVERS_KIB * 1024)
          throw new Error(`with it, the servers' settings pass the limit of ${MAX_SERVERS_KIB} KiB. List fewer.`);
      });
    }
  }
  return { servers: Object.fromEntries(servers), warnings };
}
