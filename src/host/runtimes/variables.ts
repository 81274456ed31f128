// What an agent's settings put in its runtime's environment.
import { delimiter } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { presets } from './presets.ts';

export type VariableSettings = Pick<AgentSpec, 'env' | 'preset' | 'model' | 'profile' | 'path'>;

/** The owner's `--env` has the last word. */
export function variablesOf(
  { env, preset, model, profile, path }: VariableSettings,
  hostsPath = '',
): NodeJS.ProcessEnv {
  const { env: needed, modelVariable } = preset ? presets[preset] : { env: {}, modelVariable: undefined };
  return {
    PATH: [...new Set([...path, ...hostsPath.split(delimiter)])].filter(Boolean).join(delimiter),
    ...needed,
    ...(model && { [modelVariable ?? 'WILCO_MODEL']: model }),
    ...(profile && { HERMES_HOME: profile }),
    ...env,
  };
}
