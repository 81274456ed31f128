// The repository that a folder belongs to, and the rooms that it lists.
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { MAX_ROOMS, roomName, toRepoName } from '../protocol/terminal-chats.ts';
import { SECOND } from '../protocol/time.ts';
import { readText } from './files.ts';

export interface Repository {
  /** The same in all its worktrees. */
  name: string;
  /** The root of this worktree. */
  root: string;
}

const MAX_ROOM_LIST_BYTES = 64 * 1024;

/** The name of the repository whose objects and branches are in `commonDir`, before it is made fit for a room. */
export const folderNameOf = (commonDir: string): string =>
  basename(commonDir).startsWith('.') ? basename(dirname(commonDir)) : basename(commonDir, '.git');

/** A folder outside any git repository, or any folder if git is not installed, counts as its own repository. */
export async function repositoryOf(folder: string): Promise<Repository> {
  const args = ['-C', folder, 'rev-parse', '--show-toplevel', '--git-common-dir'];
  const options = { env: { PATH: `${process.env.PATH}:/usr/bin`, HOME: process.env.HOME }, timeout: 2 * SECOND };
  const [root, common] = await new Promise<string[]>((done) =>
    execFile('git', args, options, (error, stdout) => done(error ? [] : stdout.split('\n'))),
  );
  if (!root || !common) return { name: toRepoName(basename(folder)), root: folder };
  return { name: toRepoName(folderNameOf(resolve(folder, common))), root };
}

function parseSharedRoom(input: string): string {
  const room = roomName(input);
  if (room.startsWith('shared:')) return room;
  throw new WilcoError('user_error', `${room} is not a shared room. To join it, run \`wilco join --room ${room}\`.`);
}

/**
 * Parses a list of rooms, separated by newlines or commas. An invalid room gives a warning, and the rest still count.
 */
export function parseRoomList(text: string, source: string): { rooms: string[]; warnings: string[] } {
  const rooms = new Set<string>();
  const warnings: string[] = [];
  for (const [index, line] of text.split(/\r\n|\r|\n/).entries()) {
    // `#docs` is a room written as a channel, and `# docs` a comment.
    const names = line.replace(/(^|\s)#(?![\p{L}\p{N}]\S*\s*(,|$)).*/u, '').split(',');
    for (const name of names.filter((input) => input.trim() !== '')) {
      try {
        rooms.add(parseSharedRoom(name));
      } catch (error) {
        warnings.push(`${source}, line ${index + 1}: ${messageOf(error)}`);
      }
    }
  }
  const accepted = [...rooms].slice(0, MAX_ROOMS / 2);
  if (accepted.length < rooms.size)
    warnings.push(`${source} lists ${rooms.size} rooms; only the first ${accepted.length} count.`);
  return { rooms: accepted, warnings: warnings.slice(0, 5) };
}

/** The repository's own room, and the rooms listed in its `.wilco/rooms`. */
export function readRepositoryRooms({ name, root }: Repository): { rooms: string[]; warnings: string[] } {
  const own = `repo:${name}`;
  const path = join(root, '.wilco', 'rooms');
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file) return { rooms: [own], warnings: [] };
    if (!file.isFile() || file.size > MAX_ROOM_LIST_BYTES) throw new Error('it must be a file of at most 64 KiB');
    const { rooms, warnings } = parseRoomList(readText(path), path);
    return { rooms: [own, ...rooms], warnings };
  } catch (error) {
    return { rooms: [own], warnings: [`Cannot read ${path}: ${messageOf(error)}.`] };
  }
}
