import { limits } from '../../../protocol/limits.ts';
import { formatSpan, SECOND } from '../../../protocol/time.ts';
import { type Check, warning } from '../check.ts';

/** Far more than a slow reply can account for. */
export const MAX_SKEW_MS = 30 * SECOND;

export const CLOCK_FIX =
  'Turn on network time on the machine whose clock is wrong: `sudo timedatectl set-ntp true`, or on macOS `sudo sntp -sS time.apple.com`.';

/** For example, "5 min ahead of". */
export const formatSkew = (ahead: number): string =>
  `${formatSpan(Math.abs(ahead))} ${ahead > 0 ? 'ahead of' : 'behind'}`;

export const clockCheck: Check<{ ahead: number }> = {
  name: 'clock',
  async gather(context) {
    await context.asPerson();
    return { ahead: Date.now() - (await context.relay()).transport.now() };
  },
  evaluate({ ahead }) {
    if (Math.abs(ahead) <= MAX_SKEW_MS) return [];
    const effect = `Wilco corrects for this, but the relay refuses other Nostr clients if the difference is over ${limits.authClockSeconds} s.`;
    return [warning('clock.skew', `This machine's clock is ${formatSkew(ahead)} the relay's. ${effect}`, CLOCK_FIX)];
  },
  summary: () => "agrees with the relay's",
};
