import { shellQuote } from '../../../protocol/explain.ts';
import type { FileLeaseView } from '../../../protocol/file-leases.ts';
import { formatSpan } from '../../../protocol/time.ts';
import { type Check, warning } from '../check.ts';

export const fileLeasesCheck: Check<{ held: FileLeaseView[]; now: number }> = {
  name: 'leases',
  async gather(context) {
    const person = await context.asPerson();
    if (!person) return null;
    return { held: await person.call('leases.list', {}), now: (await context.relay()).transport.now() };
  },
  evaluate: ({ held, now }) =>
    held
      .filter(({ expiresAt, ttlMs }) => expiresAt - now < ttlMs / 4)
      .map(({ holder, repo, path, expiresAt, ttlMs }) =>
        warning(
          'lease.ending',
          `${holder}'s lease on ${path} in ${repo} has not been renewed, and has ${formatSpan(expiresAt - now)} of its ${formatSpan(ttlMs)} left.`,
          `If the work is still in progress, ${holder} can run \`wilco lease claim ${shellQuote(path)}\`. If not, its owner can run \`wilco lease release --holder ${holder}\`.`,
        ),
      ),
};
