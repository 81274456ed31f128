// The environment variables and arguments that an agent's settings give its runtime.
import { basename, delimiter, dirname } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { knownRuntimeOf, presets, type RuntimeChoice } from './presets.ts';

export type VariableSettings = RuntimeChoice & Pick<AgentSpec, 'env' | 'model' | 'profile' | 'path'>;

/** The owner's `--env` overrides everything else. */
export function variablesOf(agent: VariableSettings, hostPath = ''): NodeJS.ProcessEnv {
  const { env, preset, model, profile, path } = agent;
  const [known, modelVariable] = [knownRuntimeOf(agent), preset && presets[preset].modelVariable];
  return {
    PATH: [...new Set([...path, ...hostPath.split(delimiter)])].filter(Boolean).join(delimiter),
    ...(known && presets[known].env),
    ...(model && { [modelVariable ?? 'WILCO_MODEL']: model }),
    ...(profile && { HERMES_HOME: profile }),
    ...env,
  };
}

/**
 * Hermes trusts HERMES_HOME only in a folder named `profiles`. Anywhere else it switches to the profile that was last
 * made active, unless it is told to use the default one.
 */
export function commandOf({ runtime, profile }: Pick<AgentSpec, 'runtime' | 'profile'>): string {
  if (profile === null || basename(dirname(profile)) === 'profiles') return runtime.command;
  return runtime.command.replace(/(?<=(?:^|[\s/'"])hermes['"]?)\s+(?=acp\b)/, ' -p default ');
}
