// What the host fetches for a turn before its runtime begins: the files of its messages, and the core of its memory.
import type { Wilco } from '../../client/wilco.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Attachment } from '../../protocol/files.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { limits } from '../../protocol/limits.ts';
import { CORE } from '../../protocol/memory.ts';
import { SECOND } from '../../protocol/time.ts';
import { sleep } from '../core/clock.ts';
import { checkDiskSpace } from '../core/disk-space.ts';
import { keepOnly, receivedFolder, saveReceived } from '../files/received.ts';
import { hasUsedMemory, isForOwner, openMemory } from '../memory/memory.ts';
import type { RuntimeParts } from './process/process.ts';
import type { Briefing, Runtime, TurnControl, TurnEnd } from './runtime.ts';

const RETRY_PAUSE = SECOND;
/** Of the thread's earlier files the newest are fetched, up to this. The agent can ask for the rest. */
const EARLIER = { files: 20, bytes: 2 * limits.fileBytes };

const givenFiles = ({ request, corrections, results, earlierResults, context }: Turn): Attachment[] =>
  [request, ...corrections, ...results, ...earlierResults, ...context].flatMap((it) => it?.files ?? []);

function wantedFiles({ request, corrections, results, earlierResults, context }: Turn): Attachment[] {
  const earlier = [...context, ...earlierResults].flatMap(({ files = [] }) => files).reverse();
  let room = EARLIER.bytes;
  const fitting = earlier.slice(0, EARLIER.files).filter(({ size }) => {
    room -= size;
    return room >= 0;
  });
  return [...[request, ...corrections, ...results].flatMap((it) => it?.files ?? []), ...fitting];
}

async function fetchFiles(wilco: Wilco, folder: string, turn: Turn, control: TurnControl): Promise<Briefing['paths']> {
  const paths: Briefing['paths'] = {};
  for (const file of wantedFiles(turn)) {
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

async function brief({ home, agent }: RuntimeParts, wilco: Wilco, turn: Turn, control: TurnControl): Promise<Briefing> {
  const folder = receivedFolder(home, turn.agent, turn.thread);
  // A turn reads and attaches from there unasked, and an earlier one may have fetched what this one's origin cannot read.
  keepOnly(folder, givenFiles(turn));
  const paths = await fetchFiles(wilco, folder, turn, control);
  if (!isForOwner(agent, turn)) return { folder, paths, memory: null, isApart: hasUsedMemory(home, agent) };
  const [core] = await openMemory(home, agent, wilco).recall({ slug: CORE });
  return { folder, paths, memory: { core: core?.value ?? null }, isApart: false };
}

/** While the relay is away the turn waits, and its silence is the relay's to judge. Null if it was interrupted. */
async function briefPatiently(
  parts: RuntimeParts,
  wilco: Wilco,
  turn: Turn,
  control: TurnControl,
): Promise<Briefing | null> {
  const { signal, note } = control;
  for (let tries = 0; !signal.aborted; tries++) {
    try {
      return await brief(parts, wilco, turn, control);
    } catch (error) {
      if (signal.aborted) break;
      if (!(error instanceof WilcoError && error.retryable)) throw error;
      if (tries === 0) note('session', `waiting for its files and memory: ${error.message}`);
      await sleep(parts.clock, RETRY_PAUSE, signal);
    }
  }
  return null;
}

/** `wilco` acts as the agent. */
export const withBriefing = (runtime: Runtime, parts: RuntimeParts, wilco: Wilco): Runtime => ({
  state: () => runtime.state(),
  async start(signal: AbortSignal): Promise<void> {
    checkDiskSpace(parts.home, parts.agent.name);
    await runtime.start(signal);
  },
  ping: () => runtime.ping(),
  probe: (signal) => runtime.probe(signal),
  async run(turn: Turn, control: TurnControl): Promise<TurnEnd> {
    const briefing = await briefPatiently(parts, wilco, turn, control);
    return briefing && !control.signal.aborted ? runtime.run({ ...turn, briefing }, control) : { type: 'released' };
  },
  end: () => runtime.end(),
});
