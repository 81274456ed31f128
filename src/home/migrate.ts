// Upgrades the files that an earlier release left in a home. A restore can bring old files at any time, so each
// migration checks a file's shape and is safe to repeat.
import { z } from 'zod';
import { jsonOf } from '../protocol/event.ts';
import { chatPath, listChatSessions } from './chats.ts';
import { readText, writeJson } from './files.ts';
import type { Home } from './home.ts';

const chatOfFormat0001 = jsonOf(
  z.looseObject({ wish: z.looseObject({ insists: z.boolean(), absorbs: z.array(z.string()) }).nullable() }),
);

function renameChatFields(path: string): void {
  const { wish, ...chat } = chatOfFormat0001.safeParse(readText(path)).data ?? {};
  if (wish === undefined) return;
  const { insists: exactName, absorbs: duplicates, ...rooms } = wish ?? {};
  writeJson(path, { ...chat, pendingJoin: wish && { ...rooms, exactName, duplicates } });
}

/** The caller holds the home's host lock, since the host is the only writer of these files. */
export function migrateHome(home: Home): void {
  for (const folder of ['present', 'left'] as const)
    for (const session of listChatSessions(home, folder)) renameChatFields(chatPath(home, folder, session));
}
