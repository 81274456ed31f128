// The repository that a folder belongs to, and the rooms that it lists.
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { MOST_ROOMS, roomName, toRepoName } from '../protocol/terminal-chats.ts';
import { SECOND } from '../protocol/time.ts';
import { readText } from './files.ts';

export interface Repository {
  /** The same in all its worktrees. */
  name: string;
  /** The top of this worktree. */
  root: string;
}

const LARGEST_LIST = 64 * 1024;

/** A folder that git does not know, or any folder where there is no git, is a repository of its own. */
export async function repositoryOf(folder: string): Promise<Repository> {
  const args = ['-C', folder, 'rev-parse', '--show-toplevel', '--git-common-dir'];
  const options = { env: { PATH: `${process.env.PATH}:/usr/bin`, HOME: process.env.HOME }, timeout: 2 * SECOND };
  const [root, common] = await new Promise<string[]>((done) =>
    execFile('git', args, options, (error, stdout) => done(error ? [] : stdout.split('\n'))),
  );
  if (!root || !common) return { name: toRepoName(basename(folder)), root: folder };
  const store = resolve(folder, common);
  const name = basename(store).startsWith('.') ? basename(dirname(store)) : basename(store, '.git');
  return { name: toRepoName(name), root };
}

function sharedRoom(typed: string): string {
  const room = roomName(typed);
  if (room.startsWith('shared:')) return room;
  throw new WilcoError('user_error', `${room} is not a shared room. Join it by hand: \`wilco join --room ${room}\`.`);
}

/** The rooms of a list, one a line or with commas between. A wrong one is a warning, and costs no other. */
export function roomsListed(text: string, source: string): { rooms: string[]; warnings: string[] } {
  const rooms = new Set<string>();
  const warnings: string[] = [];
  for (const [index, line] of text.split(/\r\n|\r|\n/).entries()) {
    // `#docs` is a room written as a channel, and `# docs` a comment.
    const names = line.replace(/(^|\s)#(?![\p{L}\p{N}]\S*\s*(,|$)).*/u, '').split(',');
    for (const name of names.filter((typed) => typed.trim() !== '')) {
      try {
        rooms.add(sharedRoom(name));
      } catch (error) {
        warnings.push(`${source}, line ${index + 1}: ${messageOf(error)}`);
      }
    }
  }
  const kept = [...rooms].slice(0, MOST_ROOMS / 2);
  if (kept.length < rooms.size)
    warnings.push(`${source} lists ${rooms.size} rooms; only the first ${kept.length} count.`);
  return { rooms: kept, warnings: warnings.slice(0, 5) };
}

/** Its own room, and those in its `.wilco/rooms`. */
export function roomsOfRepository({ name, root }: Repository): { rooms: string[]; warnings: string[] } {
  const own = `repo:${name}`;
  const path = join(root, '.wilco', 'rooms');
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file) return { rooms: [own], warnings: [] };
    if (!file.isFile() || file.size > LARGEST_LIST) throw new Error('it must be a file of at most 64 KiB');
    const { rooms, warnings } = roomsListed(readText(path), path);
    return { rooms: [own, ...rooms], warnings };
  } catch (error) {
    return { rooms: [own], warnings: [`Cannot read ${path}: ${messageOf(error)}.`] };
  }
}
