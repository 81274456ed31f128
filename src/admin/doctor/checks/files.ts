// Checks that the home exists, and that each of its files can be read.
import { existsSync, statSync } from 'node:fs';
import { z } from 'zod';
import { agentPath, listAgentPubkeys, readAgent } from '../../../home/agents.ts';
import { chatPath, listChatSessions, readChat } from '../../../home/chats.ts';
import { readJson } from '../../../home/files.ts';
import type { Home, KeyName } from '../../../home/home.ts';
import { findLostKeyAdvice } from '../../../home/identity.ts';
import { findLockHolder, processNames } from '../../../home/lock.ts';
import { processesPath, processesSchema } from '../../../home/processes.ts';
import { listOutboxFiles, readOutboxFile } from '../../../host/answers/outbox.ts';
import { isPaired } from '../../../host/link/pair.ts';
import { shellQuote } from '../../../protocol/explain.ts';
import { type Check, error, type Finding, warning } from '../check.ts';
import { isError, tryCatch } from '../try-catch.ts';

interface FileToCheck {
  path: string;
  read(): unknown;
  /** How to fix the file, if there is a better way than restoring a backup. */
  fix?: string;
  isSecret?: boolean;
}

interface FilesData {
  dir: string;
  damaged: Array<{ reason: string; fix: string }>;
  /** Why no identity could be loaded, unless a damaged file already explains it. */
  identityError: string | null;
  /** Set if the person's key is gone, and the host runs without it. */
  lostKeyAdvice: string | null;
  /** The home has no workspace, and WILCO_PRIVATE_KEY is not set. */
  isEmpty: boolean;
  /** The path of the relay's key, if this home runs the relay and the key is missing. */
  missingRelayKey: string | null;
  /** Secret files that other users can read. */
  exposed: string[];
}

const KEYS: KeyName[] = ['identity', 'relay', 'host'];

const restoreFix = (path: string): string => `Restore ${path} from a backup, then run \`wilco up --detach\`.`;

function listFiles(home: Home): FileToCheck[] {
  const disposableFile = (path: string, read: () => unknown): FileToCheck => ({
    path,
    read,
    fix: `Run \`rm ${shellQuote(path)}\`, and start Wilco again to recreate the file.`,
  });
  const instance = home.path('run', 'instance.json');
  return [
    { path: home.path('workspace.json'), read: () => home.findWorkspace() },
    ...KEYS.map((name) => ({ path: home.keyPath(name), read: () => home.findKey(name), isSecret: true })),
    { path: home.path('pairing.json'), read: () => isPaired(home) },
    ...listAgentPubkeys(home).map((pubkey) => ({
      path: agentPath(home, pubkey),
      read: () => readAgent(home, pubkey),
      isSecret: true,
      fix: 'If you have no backup, delete the file, and run `wilco agents remove NAME` and `wilco agents add NAME`.',
    })),
    ...listChatSessions(home, 'present').map((session) => ({
      path: chatPath(home, 'present', session),
      read: () => readChat(home, 'present', session),
      isSecret: true,
      fix: `Run \`rm ${shellQuote(chatPath(home, 'present', session))}\`. If the chat is still open, it will join again.`,
    })),
    ...listOutboxFiles(home).map((path) => ({
      path,
      read: () => readOutboxFile(path),
      fix: `Run \`rm ${shellQuote(path)}\`. It held an answer, whose turn the relay has offered again.`,
    })),
    ...processNames.map((name) => disposableFile(home.path('run', `${name}.json`), () => findLockHolder(home, name))),
    disposableFile(processesPath(home), () => readJson(processesPath(home), processesSchema)),
    disposableFile(instance, () => readJson(instance, z.string())),
  ];
}

const modeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mode ?? 0;

function checkDamage({ damaged, missingRelayKey }: FilesData): Finding[] {
  const reason = `${missingRelayKey} is missing. It is the workspace's key, so the relay cannot start without it.`;
  const missing = missingRelayKey === null ? [] : [{ reason, fix: restoreFix(missingRelayKey) }];
  return [...damaged, ...missing].map((it) => error('home.damaged', it.reason, it.fix));
}

function checkIdentity({ dir, identityError, isEmpty, lostKeyAdvice }: FilesData): Finding[] {
  if (lostKeyAdvice) return [warning('home.identity', `There is no identity key in ${dir}.`, lostKeyAdvice)];
  if (identityError === null) return [];
  const start =
    'Run `wilco up` to create one or `wilco login LINK` to join one, or set WILCO_HOME to the folder that has your workspace.';
  if (isEmpty) return [error('home.identity', `There is no workspace in ${dir}.`, start)];
  const unset = "To use this home's own key, run `unset WILCO_PRIVATE_KEY WILCO_AUTH_TAG WILCO_RELAY_URL`.";
  return [error('home.identity', identityError, `${unset} If that key is missing, log in again.`)];
}

function checkPermissions({ dir, exposed }: FilesData): Finding[] {
  if (exposed.length === 0) return [];
  const message = `Other users of this machine can read the secret keys in ${exposed.join(', ')}.`;
  return [warning('home.exposed', message, `Run \`chmod go= ${shellQuote(dir)}\`.`)];
}

export const filesCheck: Check<FilesData> = {
  name: 'files',
  async gather(context) {
    const { home } = context;
    const all = listFiles(home);
    // Reading one file may read another, so key by message to report each error once.
    const damaged = new Map<string, string>();
    for (const { path, read, fix = restoreFix(path) } of all) {
      const result = await tryCatch(read);
      if (isError(result) && !damaged.has(result.message)) damaged.set(result.message, fix);
    }
    const identity = await tryCatch(context.identity);
    const workspace = await tryCatch(() => home.findWorkspace());
    const runsRelay = !isError(workspace) && workspace?.relay !== undefined;
    const othersCanEnter = (modeOf(home.dir) & 0o011) !== 0;
    return {
      dir: home.dir,
      damaged: [...damaged].map(([reason, fix]) => ({ reason, fix })),
      identityError: isError(identity) && !damaged.has(identity.message) ? identity.message : null,
      lostKeyAdvice: (damaged.size === 0 && findLostKeyAdvice(home)) || null,
      isEmpty: workspace === undefined && !(context.installation.env ?? process.env).WILCO_PRIVATE_KEY,
      missingRelayKey: runsRelay && !existsSync(home.keyPath('relay')) ? home.keyPath('relay') : null,
      exposed: all.flatMap(({ path, isSecret }) => (othersCanEnter && isSecret && modeOf(path) & 0o044 ? [path] : [])),
    };
  },
  evaluate: (data) => [...checkDamage(data), ...checkIdentity(data), ...checkPermissions(data)],
};
