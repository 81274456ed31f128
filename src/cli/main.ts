#!/usr/bin/env node
import { join } from 'node:path';
import { runHook } from '../hook/hook.ts';
import { loadChunk } from './code-cache.ts';

const [, harness, wait] = /^hook (claude|codex|gemini)( --wait)?$/.exec(process.argv.slice(2).join(' ')) ?? [];

// The hook runs at every step of a terminal chat, so it must start without loading the rest of the CLI.
if (harness) runHook(harness, wait !== undefined);
else loadChunk(join(import.meta.dirname, 'run.cjs'));
