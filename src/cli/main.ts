#!/usr/bin/env node
import { runHook } from '../hook/hook.ts';

const [, harness, wait] = /^hook (claude|codex|gemini)( --wait)?$/.exec(process.argv.slice(2).join(' ')) ?? [];

// A hook runs at every step of a chat, so nothing else is loaded for it.
if (harness) runHook(harness, wait !== undefined);
else import('./run.ts');
