// A scripted exec agent.
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { play } from './script.js';

const prompt = await text(process.stdin);
const context = JSON.parse(readFileSync(process.env.WILCO_CONTEXT, 'utf8'));
await play({ prompt, context }, { say: (words) => process.stdout.write(words) });
