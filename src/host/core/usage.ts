// An agent's usage today, and its daily limit. These functions are pure: the time is passed in.
import { z } from 'zod';
import type { DailyLimit } from '../../home/agents.ts';
import type { RuntimeHold } from '../../protocol/host-operations.ts';
import { type Usage, usageSchema } from '../../protocol/shapes.ts';

/** `until` is the midnight at which the day ends. */
export const dailyUsageSchema = usageSchema.extend({ until: z.number() });
export type DailyUsage = z.infer<typeof dailyUsageSchema>;

export const usageToday = (daily: DailyUsage | undefined, now: number): DailyUsage =>
  daily && now < daily.until
    ? daily
    : { turns: 0, tokens: null, costUsd: null, until: new Date(now).setHours(24, 0, 0, 0) };

const sum = (total: number | null, more?: number | null): number | null =>
  typeof more === 'number' ? (total ?? 0) + more : total;

export const addUsage = (daily: DailyUsage, used: Partial<Usage>): DailyUsage => ({
  turns: daily.turns + (used.turns ?? 0),
  tokens: sum(daily.tokens, used.tokens),
  costUsd: sum(daily.costUsd, used.costUsd),
  until: daily.until,
});

export const turnsLeft = (daily: DailyUsage, limit: DailyLimit | null): number =>
  limit && 'turns' in limit ? limit.turns - daily.turns : Number.POSITIVE_INFINITY;

export function dailyLimitHold(
  daily: DailyUsage,
  agent: { name: string; dailyLimit: DailyLimit | null },
): RuntimeHold | null {
  const { name, dailyLimit: limit } = agent;
  if (!limit || ('turns' in limit ? daily.turns < limit.turns : (daily.costUsd ?? 0) < limit.costUsd)) return null;
  const size = 'turns' in limit ? `${limit.turns} ${limit.turns === 1 ? 'turn' : 'turns'}` : `$${limit.costUsd}`;
  const fix = `run \`wilco agents edit ${name} --daily-limit\` to change the limit`;
  return {
    reason: 'quota',
    until: daily.until,
    resets: true,
    detail: `its daily limit of ${size} is used up until midnight on its host; ${fix}`,
  };
}
