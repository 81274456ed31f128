import { z } from 'zod';

export const commitSchema = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

export const shortCommit = (commit: string): string => commit.slice(0, 12);
