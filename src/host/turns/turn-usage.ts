// Adds up what a runtime reports of one turn.
import { addKnown, type TurnUsage, turnUsageSchema } from '../../protocol/usage.ts';

const { shape } = turnUsageSchema;

/** An impossible figure is unknown. The relay would refuse it, and with it the heartbeat or the answer. */
export const toPossibleUsage = ({ tokens, costUsd }: Partial<TurnUsage>): TurnUsage => ({
  tokens: shape.tokens.safeParse(tokens).data ?? null,
  costUsd: shape.costUsd.safeParse(costUsd).data ?? null,
});

export const addTurnUsage = (total: TurnUsage | undefined, more: TurnUsage): TurnUsage =>
  toPossibleUsage({
    tokens: addKnown(total?.tokens ?? null, more.tokens),
    costUsd: addKnown(total?.costUsd ?? null, more.costUsd),
  });
