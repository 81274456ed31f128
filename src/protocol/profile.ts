import { z } from 'zod';
import { jsonOf } from './event.ts';

const text = z.string().optional().catch(undefined);

/** What Wilco reads in the content of a kind 0. */
export const profileSchema = jsonOf(z.object({ name: text, display_name: text, about: text }));
