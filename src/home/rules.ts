// The file of an agent's rules: rules/<pubkey>.json.
import { z } from 'zod';
import { ruleSchema } from '../protocol/rules.ts';

export const rulesFileSchema = z.object({ rules: z.array(ruleSchema) });
export type RulesFile = z.infer<typeof rulesFileSchema>;
