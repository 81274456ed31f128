// Fetches a turn's briefing before the runtime starts on it: its messages' files, and the agent's core memory.

import type { Wilco } from '../../client/wilco.ts';
import { readOwnerKeys } from '../../home/pairing.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Attachment } from '../../protocol/files.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { limits } from '../../protocol/limits.ts';
import { CORE_SLUG } from '../../protocol/memory.ts';
import { SECOND } from '../../protocol/time.ts';
import { sleep } from '../core/clock.ts';
import { checkDiskSpace } from '../core/disk-space.ts';
import { receivedFolder, removeOtherFiles, saveReceived } from '../files/received.ts';
import { hasUsedMemory, isForOwner, openMemory } from '../memory/memory.ts';
import { externalSourceOf, recordExternalText, showsExternalText } from '../trust/external.ts';
import { decorate } from './decorate.ts';
import type { RuntimeDeps } from './process/process.ts';
import type { Briefing, Runtime, TurnControl, TurnEnd } from './runtime.ts';

const RETRY_DELAY_MS = SECOND;
/** The thread's earlier files are fetched newest first, up to these limits. The agent can download the rest. */
const EARLIER_FILE_LIMITS = { files: 20, bytes: 2 * limits.fileBytes };

const allFilesOf = ({ request, corrections, results, earlierResults, context }: Turn): Attachment[] =>
  [request, ...corrections, ...results, ...earlierResults, ...context].flatMap((it) => it?.files ?? []);

function filesToFetch({ request, corrections, results, earlierResults, context }: Turn): Attachment[] {
  const earlier = [...context, ...earlierResults].flatMap(({ files = [] }) => files).reverse();
  let bytesLeft = EARLIER_FILE_LIMITS.bytes;
  const fitting = earlier.slice(0, EARLIER_FILE_LIMITS.files).filter(({ size }) => {
    bytesLeft -= size;
    return bytesLeft >= 0;
  });
  return [...[request, ...corrections, ...results].flatMap((it) => it?.files ?? []), ...fitting];
}

async function fetchFiles(wilco: Wilco, folder: string, turn: Turn, control: TurnControl): Promise<Briefing['paths']> {
  const paths: Briefing['paths'] = {};
  for (const file of filesToFetch(turn)) {
    try {
      paths[file.sha256] ??= await saveReceived(wilco, folder, file, control.signal);
      control.onProgress(null);
    } catch (error) {
      if (!(error instanceof WilcoError && error.code === 'not_found')) throw error;
      control.note('session', `${file.name} is left out: ${error.message}`);
    }
  }
  return paths;
}

async function fetchBriefing(
  { home, agent }: RuntimeDeps,
  wilco: Wilco,
  turn: Turn,
  control: TurnControl,
): Promise<Briefing> {
  const folder = receivedFolder(home, turn.agent, turn.thread);
  // A turn can read and attach these files without approval, and an earlier turn may have fetched files that this
  // turn's origin may not read.
  removeOtherFiles(folder, allFilesOf(turn));
  const paths = await fetchFiles(wilco, folder, turn, control);
  if (showsExternalText(turn)) {
    recordExternalText(home, turn.agent);
    const takesOverSession = turn.followsFeedback && !hasUsedMemory(home, agent);
    return { folder, paths, memory: null, needsSeparateSession: true, showsExternalText: true, takesOverSession };
  }
  const owner = readOwnerKeys(home, agent);
  if (!isForOwner(agent, owner, turn))
    return { folder, paths, memory: null, needsSeparateSession: hasUsedMemory(home, agent) };
  const [core] = await openMemory(home, agent, owner, wilco, turn.coreMemory).recall({ slug: CORE_SLUG });
  return { folder, paths, memory: { core: core?.value ?? null }, needsSeparateSession: false };
}

/** Retries while the relay is unreachable; the relay judges whether the turn has stalled. Null if interrupted. */
async function fetchBriefingWithRetry(
  deps: RuntimeDeps,
  wilco: Wilco,
  turn: Turn,
  control: TurnControl,
): Promise<Briefing | null> {
  const { signal, note } = control;
  for (let tries = 0; !signal.aborted; tries++) {
    try {
      return await fetchBriefing(deps, wilco, turn, control);
    } catch (error) {
      if (signal.aborted) break;
      if (!(error instanceof WilcoError && error.retryable)) throw error;
      if (tries === 0) note('session', `waiting for its files and memory: ${error.message}`);
      await sleep(deps.clock, RETRY_DELAY_MS, signal);
    }
  }
  return null;
}

/** `wilco` acts as the agent. */
export const withBriefing = (runtime: Runtime, deps: RuntimeDeps, wilco: Wilco): Runtime =>
  decorate(runtime, {
    async start(signal: AbortSignal): Promise<void> {
      checkDiskSpace(deps.home, deps.agent.name);
      await runtime.start(signal);
    },

    async run(turn: Turn, control: TurnControl): Promise<TurnEnd> {
      const briefing = await fetchBriefingWithRetry(deps, wilco, turn, control);
      if (!briefing || control.signal.aborted) return { type: 'released' };
      return runtime.run({ ...turn, external: externalSourceOf(turn), briefing }, control);
    },
  });
