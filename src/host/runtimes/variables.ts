// The environment variables that an agent's settings give its runtime.
import { delimiter } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { presets } from './presets.ts';

export type VariableSettings = Pick<AgentSpec, 'env' | 'preset' | 'model' | 'profile' | 'path'>;

/** The owner's `--env` overrides everything else. */
export function variablesOf({ env, preset, model, profile, path }: VariableSettings, hostPath = ''): NodeJS.ProcessEnv {
  const { env: presetEnv, modelVariable } = preset ? presets[preset] : { env: {}, modelVariable: undefined };
  return {
    PATH: [...new Set([...path, ...hostPath.split(delimiter)])].filter(Boolean).join(delimiter),
    ...presetEnv,
    ...(model && { [modelVariable ?? 'WILCO_MODEL']: model }),
    ...(profile && { HERMES_HOME: profile }),
    ...env,
  };
}
