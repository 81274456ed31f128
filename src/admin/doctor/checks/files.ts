// Whether there is a home at all, and whether each of its files can be read.
import { statSync } from 'node:fs';
import { z } from 'zod';
import { agentKeysOf, agentPath, readAgent } from '../../../home/agents.ts';
import { chatPath, readChat, sessionsOf } from '../../../home/chats.ts';
import { readJson } from '../../../home/files.ts';
import type { Home, KeyName } from '../../../home/home.ts';
import { holderOf, partNames } from '../../../home/lock.ts';
import { processesPath, processesSchema } from '../../../home/processes.ts';
import { pairedOwner } from '../../../host/pair.ts';
import { shellWord } from '../../../protocol/explain.ts';
import { attempt, failed } from '../attempt.ts';
import { type Check, error, warning } from '../check.ts';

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
  /** Secret files that other users can read. */
  exposed: string[];
}

const KEYS: KeyName[] = ['identity', 'relay', 'host'];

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

export const files: Check<Facts> = {
  name: 'files',
  async gather(scene) {
    const { home } = scene;
    const all = filesIn(home);
    // Reading one file may take another, whose fault is then told once.
    const damaged = new Map<string, string>();
    for (const { path, read, fix = `Put ${path} back from a backup, then run \`wilco up --detach\`.` } of all) {
      const outcome = await attempt(read);
      if (failed(outcome) && !damaged.has(outcome.message)) damaged.set(outcome.message, fix);
    }
    const identity = await attempt(scene.identity);
    const mayEnter = (modeOf(home.dir) & 0o011) !== 0;
    return {
      dir: home.dir,
      damaged: [...damaged].map(([why, fix]) => ({ why, fix })),
      nobody: failed(identity) && !damaged.has(identity.message) ? identity.message : null,
      exposed: all.flatMap(({ path, isSecret }) => (mayEnter && isSecret && modeOf(path) & 0o044 ? [path] : [])),
    };
  },
  judge({ dir, damaged, nobody, exposed }) {
    const elsewhere =
      'If you have a workspace already, check which home and key are meant: `env | grep -o "^WILCO_[A-Z_]*"`.';
    const exposure = `Other users of this machine can read the secret keys in ${exposed.join(', ')}.`;
    return [
      ...damaged.map(({ why, fix }) => error('home.damaged', why, fix)),
      ...(nobody === null ? [] : [error('home.identity', nobody, elsewhere)]),
      ...(exposed.length > 0 ? [warning('home.exposed', exposure, `Run \`chmod -R go= ${shellWord(dir)}\`.`)] : []),
    ];
  },
};
