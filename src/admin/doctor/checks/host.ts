import { existsSync } from 'node:fs';
import { readHostError, readHostProblems } from '../../../home/host-error.ts';
import { type HostRefusal, readHostRefusal } from '../../../home/host-stops.ts';
import { hasAccessEnded } from '../../../host/link/access.ts';
import { PAIR_AGAIN } from '../../../protocol/errors.ts';
import { fetchOwnerAccount } from '../../confirm-host.ts';
import { logPath } from '../../logs.ts';
import { type Check, error, type Finding, warning } from '../check.ts';
import { isError, tryCatch } from '../try-catch.ts';

interface HostData {
  pid: number | null;
  keeperPid: number | null;
  log: string;
  isResponding: boolean;
  /** Why the host's heartbeats fail. Set only if the relay answers other callers. */
  heartbeatError: string | null;
  refusal: HostRefusal | undefined;
  awaitsConfirmation: boolean;
  /** What the host's background work keeps failing on. */
  problems: string[];
}

const REFUSAL_FINDINGS: Record<HostRefusal['reason'], Finding> = {
  unpaired: error('host.unpaired', 'No host is running here, because it was unpaired.', PAIR_AGAIN),
  removed: error(
    'host.removed',
    'No host is running here, because its owner was removed from the workspace.',
    'If they have joined again, run `wilco hosts pair`. If their key is not here, run `wilco hosts pair LINK`, with a link from `wilco invite --host`.',
  ),
};

const UNCONFIRMED = error(
  'host.unconfirmed',
  "The host does not obey its owner's new key, because no signed change leads to it, as after a reset.",
  'Run `wilco hosts confirm` here.',
);

function checkProcess({ pid, keeperPid, log, isResponding, heartbeatError, refusal, problems }: HostData): Finding[] {
  if (refusal) return [REFUSAL_FINDINGS[refusal.reason]];
  const restart = '`wilco down --now`, then `wilco up --detach`';
  if (pid === null) {
    const message = 'The host is not running, so its agents and chats are offline, and mentions of them are held.';
    const restarting = `It exits each time Wilco restarts it. Run \`tail ${log}\` to see why.`;
    return [error('host.down', message, keeperPid === null ? 'Run `wilco up --detach`.' : restarting)];
  }
  if (!isResponding)
    return [error('host.frozen', `The host is running (pid ${pid}), but does not answer.`, `Run ${restart}.`)];
  const retried = `Fix that. The host keeps trying, and its other work continues. Run \`tail ${log}\` for details.`;
  if (heartbeatError === null) return problems.map((problem) => warning('host.failing', problem, retried));
  const message = `The host is running, but its agents are offline because its heartbeats fail: ${heartbeatError}`;
  return [error('host.heartbeat', message, `Fix that. If the problem continues, run ${restart}.`)];
}

export const hostCheck: Check<HostData> = {
  name: 'host',
  async gather(context) {
    const { home } = context;
    // A home that has only logged in needs no host.
    if (!existsSync(home.keyPath('host')) && !(await context.workspace())?.relay) return null;
    const [pid, keeperPid, chatList] = await Promise.all([
      context.pidOf('host'),
      context.pidOf('keeper'),
      context.chatStatuses(),
    ]);
    const refusal = readHostRefusal(home);
    // In a home that is only a host, the relay's check reports the same refusal.
    if (refusal && (await context.identity()).isHost && hasAccessEnded((await context.relay()).reply)) return null;
    const heartbeatError = readHostError(home);
    const relayAnswers = async (): Promise<boolean> => !isError((await context.relay()).reply);
    // Other checks report a relay that cannot be asked.
    const owner = (await relayAnswers()) ? await tryCatch(() => fetchOwnerAccount(home)) : undefined;
    return {
      awaitsConfirmation: !isError(owner) && owner?.isTrusted === false,
      pid,
      keeperPid,
      refusal,
      problems: readHostProblems(home),
      log: logPath(home, 'host'),
      isResponding: !isError(chatList),
      heartbeatError: heartbeatError !== null && (await relayAnswers()) ? heartbeatError : null,
    };
  },
  evaluate: (data) => [...checkProcess(data), ...(data.awaitsConfirmation ? [UNCONFIRMED] : [])],
  summary: ({ pid }) => `running (pid ${pid})`,
};
