import type { PresetName } from '../../../home/agents.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';
import { goose } from './goose.ts';
import { hermes } from './hermes.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';
import type { SandboxedRuntime } from './runtime.ts';

export const sandboxedRuntimes: Record<PresetName, SandboxedRuntime> = {
  claude,
  codex,
  gemini,
  opencode,
  goose,
  pi,
  hermes,
};
