// Whether there is a home at all, and whether each of its files can be read.
import { existsSync, statSync } from 'node:fs';
import { z } from 'zod';
import { agentKeysOf, agentPath, readAgent } from '../../../home/agents.ts';
import { chatPath, readChat, sessionsOf } from '../../../home/chats.ts';
import { readJson } from '../../../home/files.ts';
import type { Home, KeyName } from '../../../home/home.ts';
import { holderOf, partNames } from '../../../home/lock.ts';
import { processesPath, processesSchema } from '../../../home/processes.ts';
import { pairedOwner } from '../../../host/link/pair.ts';
import { shellWord } from '../../../protocol/explain.ts';
import { attempt, failed } from '../attempt.ts';
import { type Check, error, type Finding, warning } from '../check.ts';

interface File {
  path: string;
  read(): unknown;
  /** The fix, where there is a better one than a backup. */
  fix?: string;
  isSecret?: boolean;
}

interface Facts {
  dir: string;
  damaged: Array<{ why: string; fix: string }>;
  /** Why there is nobody to act as, if no damaged file explains it. */
  nobody: string | null;
  /** It has no workspace, and no variable names a key in its place. */
  isEmpty: boolean;
  /** The path of the relay's key, if this home runs the relay and that is gone. */
  lostKey: string | null;
  /** Secret files that other users can read. */
  exposed: string[];
}

const KEYS: KeyName[] = ['identity', 'relay', 'host'];

const restore = (path: string): string => `Put ${path} back from a backup, then run \`wilco up --detach\`.`;

function filesIn(home: Home): File[] {
  const remade = (path: string, read: () => unknown): File => ({
    ...{ path, read },
    fix: `Run \`rm ${shellWord(path)}\`, and start Wilco again, which makes it anew.`,
  });
  const instance = home.path('run', 'instance.json');
  return [
    { path: home.path('workspace.json'), read: () => home.findWorkspace() },
    ...KEYS.map((name) => ({ path: home.keyPath(name), read: () => home.findKey(name), isSecret: true })),
    { path: home.path('pairing.json'), read: () => pairedOwner(home) },
    ...agentKeysOf(home).map((pubkey) => ({
      ...{ path: agentPath(home, pubkey), read: () => readAgent(home, pubkey), isSecret: true },
      fix: 'With no backup, delete it, and run `wilco agents remove NAME` and `wilco agents add NAME`.',
    })),
    ...sessionsOf(home, 'present').map((session) => ({
      ...{ path: chatPath(home, 'present', session), read: () => readChat(home, 'present', session), isSecret: true },
      fix: `Run \`rm ${shellWord(chatPath(home, 'present', session))}\`. If the chat is still open, it joins anew.`,
    })),
    ...partNames.map((part) => remade(home.path('run', `${part}.json`), () => holderOf(home, part))),
    remade(processesPath(home), () => readJson(processesPath(home), processesSchema)),
    remade(instance, () => readJson(instance, z.string())),
  ];
}

const modeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mode ?? 0;

function damage({ damaged, lostKey }: Facts): Finding[] {
  const why = `${lostKey} is missing. It is the workspace's key, so the relay cannot start without it.`;
  const lost = lostKey === null ? [] : [{ why, fix: restore(lostKey) }];
  return [...damaged, ...lost].map((it) => error('home.damaged', it.why, it.fix));
}

function identity({ dir, nobody, isEmpty }: Facts): Finding[] {
  if (nobody === null) return [];
  const start = 'Run `wilco up` to make one or `wilco login LINK` to join one, or set WILCO_HOME to where yours is.';
  if (isEmpty) return [error('home.identity', `There is no workspace in ${dir}.`, start)];
  const unset = "To act with this home's own key, run `unset WILCO_PRIVATE_KEY WILCO_AUTH_TAG WILCO_RELAY_URL`.";
  return [error('home.identity', nobody, `${unset} If that key is gone, put it back from a backup.`)];
}

function exposure({ dir, exposed }: Facts): Finding[] {
  if (exposed.length === 0) return [];
  const message = `Other users of this machine can read the secret keys in ${exposed.join(', ')}.`;
  return [warning('home.exposed', message, `Run \`chmod -R go= ${shellWord(dir)}\`.`)];
}

export const files: Check<Facts> = {
  name: 'files',
  async gather(scene) {
    const { home } = scene;
    const all = filesIn(home);
    // Reading one file may take another, whose fault is then told once.
    const damaged = new Map<string, string>();
    for (const { path, read, fix = restore(path) } of all) {
      const outcome = await attempt(read);
      if (failed(outcome) && !damaged.has(outcome.message)) damaged.set(outcome.message, fix);
    }
    const asker = await attempt(scene.identity);
    const workspace = await attempt(() => home.findWorkspace());
    const runsRelay = !failed(workspace) && workspace?.relay !== undefined;
    const mayEnter = (modeOf(home.dir) & 0o011) !== 0;
    return {
      dir: home.dir,
      damaged: [...damaged].map(([why, fix]) => ({ why, fix })),
      nobody: failed(asker) && !damaged.has(asker.message) ? asker.message : null,
      isEmpty: workspace === undefined && !(scene.place.env ?? process.env).WILCO_PRIVATE_KEY,
      lostKey: runsRelay && !existsSync(home.keyPath('relay')) ? home.keyPath('relay') : null,
      exposed: all.flatMap(({ path, isSecret }) => (mayEnter && isSecret && modeOf(path) & 0o044 ? [path] : [])),
    };
  },
  judge: (facts) => [...damage(facts), ...identity(facts), ...exposure(facts)],
};
