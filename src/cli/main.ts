#!/usr/bin/env node
import { runHook } from '../hook/hook.ts';

const [, harness, wait] = /^hook (claude|codex|gemini)( --wait)?$/.exec(process.argv.slice(2).join(' ')) ?? [];

// The hook runs at every step of a terminal chat, so it must start without loading the rest of the CLI.
if (harness) runHook(harness, wait !== undefined);
else import('./run.ts');
