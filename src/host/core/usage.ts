// What an agent has used today, and its daily limit. Pure; time is passed in.
import { z } from 'zod';
import type { DailyLimit } from '../../home/agents.ts';
import type { RuntimeHold } from '../../protocol/host-operations.ts';
import { type Usage, usageSchema } from '../../protocol/shapes.ts';

/** `until` is the midnight at which the day ends. */
export const tallySchema = usageSchema.extend({ until: z.number() });
export type Tally = z.infer<typeof tallySchema>;

export const today = (tally: Tally | undefined, now: number): Tally =>
  tally && now < tally.until
    ? tally
    : { turns: 0, tokens: null, costUsd: null, until: new Date(now).setHours(24, 0, 0, 0) };

const sum = (total: number | null, more?: number | null): number | null =>
  typeof more === 'number' ? (total ?? 0) + more : total;

export const withUsage = (tally: Tally, used: Partial<Usage>): Tally => ({
  turns: tally.turns + (used.turns ?? 0),
  tokens: sum(tally.tokens, used.tokens),
  costUsd: sum(tally.costUsd, used.costUsd),
  until: tally.until,
});

export const turnsLeft = (tally: Tally, limit: DailyLimit | null): number =>
  limit && 'turns' in limit ? limit.turns - tally.turns : Number.POSITIVE_INFINITY;

export function limitHold(tally: Tally, agent: { name: string; dailyLimit: DailyLimit | null }): RuntimeHold | null {
  const { name, dailyLimit: limit } = agent;
  if (!limit || ('turns' in limit ? tally.turns < limit.turns : (tally.costUsd ?? 0) < limit.costUsd)) return null;
  const size = 'turns' in limit ? `${limit.turns} ${limit.turns === 1 ? 'turn' : 'turns'}` : `$${limit.costUsd}`;
  const fix = `\`wilco agents edit ${name} --daily-limit\` changes it`;
  return {
    reason: 'quota',
    until: tally.until,
    resets: true,
    detail: `its daily limit of ${size} is used up until midnight on its host; ${fix}`,
  };
}
