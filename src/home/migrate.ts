// Upgrades the files that an earlier release left in a home. A restore can bring old files at any time, so each
// migration checks a file's shape and is safe to repeat.
import { cpSync } from 'node:fs';
import { z } from 'zod';
import { jsonOf } from '../protocol/event.ts';
import { chatPath, listChatSessions } from './chats.ts';
import { readText, writeJson } from './files.ts';
import type { Home } from './home.ts';

const chatOfFormat0001 = jsonOf(
  z.looseObject({ wish: z.looseObject({ insists: z.boolean(), absorbs: z.array(z.string()) }).nullable() }),
);

function upgradeChat(path: string): object | undefined {
  const { wish, ...chat } = chatOfFormat0001.safeParse(readText(path)).data ?? {};
  if (wish === undefined) return undefined;
  const { insists: exactName, absorbs: duplicates, ...rooms } = wish ?? {};
  return { ...chat, pendingJoin: wish && { ...rooms, exactName, duplicates } };
}

/** The caller holds the home's host lock, since the host is the only writer of these files. */
export function migrateHome(home: Home): void {
  const upgrades = (['present', 'left'] as const)
    .flatMap((folder) => listChatSessions(home, folder).map((session) => chatPath(home, folder, session)))
    .map((path) => ({ path, chat: upgradeChat(path) }))
    .filter(({ chat }) => chat !== undefined);
  if (upgrades.length === 0) return;
  // The copy is for a downgrade. A run that was cut short must not overwrite it with upgraded files.
  cpSync(home.path('chats'), home.path('chats.before-0002'), { recursive: true, force: false });
  for (const { path, chat } of upgrades) writeJson(path, chat);
}
