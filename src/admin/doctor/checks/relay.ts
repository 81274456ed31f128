import { messageOf, PAIR_AGAIN, type WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { logPath } from '../../logs.ts';
import { failed } from '../attempt.ts';
import { type Check, error, type Finding } from '../check.ts';
import type { RelayProbe } from '../scene.ts';

interface Facts extends Pick<RelayProbe, 'reply'> {
  url: string;
  /** The workspace that this home belongs to, unless variables name another relay. */
  expected: string | null;
  /** Where the key came from. */
  source: string;
  isHost: boolean;
  /** Null if the relay is not this home's own. */
  own: { pid: number | null; keeper: number | null; log: string } | null;
}

function silence({ url, own }: Facts, failure: WilcoError): Finding {
  const why = failure.cause ? messageOf(failure.cause) || 'connection failed' : failure.message;
  if (!own) {
    const fix = 'Check the address and the network, and run `wilco doctor` on the machine that has the relay.';
    return error('relay.unreachable', `The relay at ${url} does not answer (${why}).`, fix);
  }
  if (own.pid !== null) {
    const message = `The relay runs (pid ${own.pid}), but does not answer at ${url} (${why}).`;
    return error('relay.frozen', message, 'Run `wilco down --now`, then `wilco up --detach`.');
  }
  const message = `The relay is not running, so no message gets through at ${url}.`;
  const restarting = `The keeper keeps starting it. \`tail ${own.log}\` shows why it ends.`;
  return error('relay.down', message, own.keeper === null ? 'Run `wilco up --detach`.' : restarting);
}

function judge(facts: Facts): Finding[] {
  const { url, reply, expected, source, isHost } = facts;
  if (failed(reply)) {
    if (reply.retryable) return [silence(facts, reply)];
    const fix = isHost ? PAIR_AGAIN : 'Ask a member to run `wilco invite`, then run `wilco login LINK`.';
    const why = reply.message.replace(fix, '').trim();
    return [error('relay.refused', `The relay at ${url} refuses the key from ${source}: ${why}`, fix)];
  }
  if (reply?.diskTrouble) {
    const fix = "On the relay's machine, `df -h` shows the disks. Messages pass again as soon as there is room.";
    return [error('relay.full', `Messages are refused: ${reply.diskTrouble}`, fix)];
  }
  if (!reply || expected === null || reply.workspace === expected) return [];
  const message = `${url} is now the workspace ${shortId(reply.workspace)}, and this home belongs to ${shortId(expected)}.`;
  const fix = 'Restore the relay from a backup, or set WILCO_HOME to a new folder and run `wilco login LINK`.';
  return [error('relay.replaced', message, fix)];
}

export const relay: Check<Facts> = {
  name: 'relay',
  async gather(scene) {
    const [{ transport, reply }, workspace] = await Promise.all([scene.relay(), scene.workspace()]);
    const { url, source, isHost } = await scene.identity();
    const kept = workspace?.url === url ? workspace : undefined;
    const own = kept?.relay && {
      pid: await scene.pidOf('relay'),
      keeper: await scene.pidOf('keeper'),
      log: logPath(scene.home, 'relay'),
    };
    return { url: transport.url, reply, expected: kept?.pubkey ?? null, source, isHost, own: own ?? null };
  },
  judge,
  summary: ({ url }) => `answers at ${url}`,
};
