import { howToGetBackIn } from '../../../home/home.ts';
import { messageOf, PAIR_AGAIN, REJOIN, type WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { logPath } from '../../logs.ts';
import { type Check, error, type Finding } from '../check.ts';
import type { RelayProbe } from '../context.ts';
import { isError } from '../try-catch.ts';

interface RelayData extends Pick<RelayProbe, 'reply'> {
  url: string;
  /** The workspace that this home belongs to. Null if environment variables point to another relay. */
  expected: string | null;
  /** Where the key came from. */
  source: string;
  isHost: boolean;
  /** What to do if the key has been replaced. */
  wayBack: string;
  /** Null if this home does not run the relay. */
  local: { pid: number | null; keeperPid: number | null; log: string } | null;
}

function noAnswerFinding({ url, local }: RelayData, failure: WilcoError): Finding {
  const reason = failure.cause ? messageOf(failure.cause) || 'connection failed' : failure.message;
  if (!local) {
    const fix = 'Check the address and the network, and run `wilco doctor` on the machine that has the relay.';
    return error('relay.unreachable', `The relay at ${url} does not answer (${reason}).`, fix);
  }
  if (local.pid !== null) {
    const message = `The relay is running (pid ${local.pid}), but does not answer at ${url} (${reason}).`;
    return error('relay.frozen', message, 'Run `wilco down --now`, then `wilco up --detach`.');
  }
  const message = `The relay at ${url} is not running, so no messages can be sent.`;
  const restarting = `It exits each time Wilco restarts it. Run \`tail ${local.log}\` to see why.`;
  return error('relay.down', message, local.keeperPid === null ? 'Run `wilco up --detach`.' : restarting);
}

function evaluate(data: RelayData): Finding[] {
  const { url, reply, expected, source, isHost } = data;
  if (isError(reply)) {
    if (reply.retryable) return [noAnswerFinding(data, reply)];
    if (reply.reason === 'replaced')
      return [
        error('relay.refused', `The relay at ${url} refuses the key from ${source}: it was replaced.`, data.wayBack),
      ];
    const join =
      reply.reason === 'removed' ? REJOIN : 'Ask a member to run `wilco invite`, then run `wilco login LINK`.';
    const fix = isHost ? PAIR_AGAIN : join;
    // The refusal may already include the fix, which should be shown only once.
    const reason = reply.message.replace(fix, '').trim();
    return [error('relay.refused', `The relay at ${url} refuses the key from ${source}: ${reason}`, fix)];
  }
  if (reply?.diskTrouble) {
    const fix =
      "Free up disk space on the relay's machine (`df -h` shows disk usage). Messages are accepted again as soon as there is room.";
    return [error('relay.full', `Messages are refused: ${reply.diskTrouble}`, fix)];
  }
  if (!reply || expected === null || reply.workspace === expected) return [];
  const message = `${url} is now the workspace ${shortId(reply.workspace)}, and this home belongs to ${shortId(expected)}.`;
  const fix = 'Restore the relay from a backup, or set WILCO_HOME to a new folder and run `wilco login LINK`.';
  return [error('relay.replaced', message, fix)];
}

export const relayCheck: Check<RelayData> = {
  name: 'relay',
  async gather(context) {
    const [{ transport, reply }, workspace] = await Promise.all([context.relay(), context.workspace()]);
    const { url, source, isHost } = await context.identity();
    const saved = workspace?.url === url ? workspace : undefined;
    const local = saved?.relay && {
      pid: await context.pidOf('relay'),
      keeperPid: await context.pidOf('keeper'),
      log: logPath(context.home, 'relay'),
    };
    const expected = saved?.pubkey ?? null;
    const wayBack = howToGetBackIn(saved ?? { url });
    return { url: transport.url, reply, expected, source, isHost, wayBack, local: local ?? null };
  },
  evaluate,
  summary: ({ url }) => `answers at ${url}`,
};
