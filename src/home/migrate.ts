// Upgrades the files that an earlier release left in a home. A restore can bring old files at any time, so each
// migration checks a file's shape and is safe to repeat.
import { cpSync } from 'node:fs';
import { z } from 'zod';
import { jsonOf } from '../protocol/event.ts';
import { exactRule } from '../protocol/rules.ts';
import { listAgents, recordWritableFolders } from './agents.ts';
import { chatPath, listChatSessions } from './chats.ts';
import { listFolder, readText, writeJson } from './files.ts';
import type { Home } from './home.ts';
import type { RulesFile } from './rules.ts';

const chatOfFormat0001 = jsonOf(
  z.looseObject({ wish: z.looseObject({ insists: z.boolean(), absorbs: z.array(z.string()) }).nullable() }),
);

function upgradeChat(path: string): object | undefined {
  const { wish, ...chat } = chatOfFormat0001.safeParse(readText(path)).data ?? {};
  if (wish === undefined) return undefined;
  const { insists: exactName, absorbs: duplicates, ...rooms } = wish ?? {};
  return { ...chat, pendingJoin: wish && { ...rooms, exactName, duplicates } };
}

function migrateChats(home: Home): void {
  const upgrades = (['present', 'left'] as const)
    .flatMap((folder) => listChatSessions(home, folder).map((session) => chatPath(home, folder, session)))
    .map((path) => ({ path, chat: upgradeChat(path) }))
    .filter(({ chat }) => chat !== undefined);
  if (upgrades.length === 0) return;
  // The copy is for a downgrade. A run that was cut short must not overwrite it with upgraded files.
  cpSync(home.path('chats'), home.path('chats.before-0002'), { recursive: true, force: false });
  for (const { path, chat } of upgrades) writeJson(path, chat);
}

const rulesOfFormat0001 = jsonOf(z.array(z.string()));

/** A rule used to be a text that had to match whole, so none becomes a prefix. */
function migrateRules(home: Home): void {
  for (const name of listFolder(home.path('rules')).filter((it) => it.endsWith('.json'))) {
    const path = home.path('rules', name);
    const texts = rulesOfFormat0001.safeParse(readText(path)).data;
    if (!texts) continue;
    cpSync(path, home.path('rules.before-0003', name), { force: false });
    writeJson(path, { rules: [...new Set(texts)].map(exactRule) } satisfies RulesFile);
  }
}

/** The caller holds the home's host lock, since the host is the only writer of these files. */
export function migrateHome(home: Home): void {
  migrateChats(home);
  migrateRules(home);
  for (const agent of listAgents(home)) recordWritableFolders(home, agent);
}
