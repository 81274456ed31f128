// Sets a session's model, its effort and its mode.
import type {
  ClientContext,
  NewSessionResponse,
  SessionConfigOption,
  SetSessionConfigOptionResponse,
} from '@agentclientprotocol/sdk';
import type { AgentSpec } from '../../../home/agents.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { presets } from '../presets.ts';

/** The modes in which Claude, Gemini and Codex ask the client about a tool call, and do not let a model judge it. */
const ASKING_MODES = ['default', 'workspace-write'];

/** ACP lets a server leave out an option's category. */
const findOption = (
  what: 'model' | 'mode' | 'thought_level',
  options?: SessionConfigOption[] | null,
): SessionConfigOption | undefined =>
  options?.find(({ category }) => category === what) ?? options?.find(({ id }) => id === what);

function valuesOf(option: SessionConfigOption | undefined): string[] {
  const choices = option?.type === 'select' ? option.options.flatMap((it) => ('group' in it ? it.options : it)) : [];
  return choices.map(({ value }) => value);
}

/** The runtime does not offer the model or the effort that its owner chose. */
export class OptionRefused extends Error {
  /** The runtime may offer it once it is logged in. */
  readonly mayNeedLogin: boolean;

  constructor(message: string, mayNeedLogin = false) {
    super(message);
    this.mayNeedLogin = mayNeedLogin;
  }
}

/** OpenCode and Pi name a model `provider/model`, and list only the providers that they are logged in to. */
function lacksProvider(model: string, offered: string[]): boolean {
  const provider = /^[^/]+\//.exec(model)?.[0];
  return provider !== undefined && !offered.some((it) => it.startsWith(provider));
}

/**
 * Sets the model, unless the runtime takes it from an environment variable. Returns the session's options, which can
 * depend on the model.
 */
export async function setModel(
  server: ClientContext,
  { sessionId, configOptions }: NewSessionResponse,
  { name, preset, model }: Pick<AgentSpec, 'name' | 'preset' | 'model'>,
): Promise<NewSessionResponse['configOptions']> {
  if (model === null || (preset && presets[preset].modelVariable)) return configOptions;
  const option = findOption('model', configOptions);
  if (option?.currentValue === model) return configOptions;
  try {
    if (option) {
      const request = { sessionId, configId: option.id, value: model };
      const changed: SetSessionConfigOptionResponse = await server.request('session/set_config_option', request);
      return changed.configOptions;
    }
    // Servers that predate ACP's config options, such as Hermes, have a separate method.
    await server.request('session/set_model', { sessionId, modelId: model });
    return configOptions;
  } catch (error) {
    const values = valuesOf(option);
    const offered = values.length > 0 ? ` It offers ${values.join(', ')}.` : '';
    const message = `it refused the model ${model} (${messageOf(error)}). Choose another --model for ${name}.${offered}`;
    throw new OptionRefused(message, values.length === 0 || lacksProvider(model, values));
  }
}

async function setEffort(
  server: ClientContext,
  { sessionId, configOptions }: NewSessionResponse,
  effort: string,
): Promise<void> {
  const option = findOption('thought_level', configOptions);
  const levels = valuesOf(option);
  const value = levels.find((level) => level.toLowerCase() === effort.toLowerCase());
  if (!option || value === undefined) {
    const model = findOption('model', configOptions)?.currentValue;
    const offered =
      levels.length > 0 ? `It offers ${levels.join(', ')}. Choose one` : 'It offers no levels. Choose another model';
    const cause = `it does not offer the effort ${effort}${model ? ` with the model ${model}` : ''}`;
    throw new OptionRefused(`${cause}. ${offered}, or go without: --effort "".`);
  }
  if (value !== option.currentValue)
    await server.request('session/set_config_option', { sessionId, configId: option.id, value });
}

/** The effort comes second, because the levels on offer depend on the model. */
export async function setModelAndEffort(
  server: ClientContext,
  session: NewSessionResponse,
  agent: Pick<AgentSpec, 'name' | 'preset' | 'model' | 'effort'>,
): Promise<void> {
  const configOptions = await setModel(server, session, agent);
  if (agent.effort !== null) await setEffort(server, { ...session, configOptions }, agent.effort);
}

/** Switches to a mode that asks for permission. A server lists its modes directly, or only as a config option. */
export async function setAskingMode(
  server: ClientContext,
  { sessionId, modes, configOptions }: NewSessionResponse,
  wanted = ASKING_MODES,
): Promise<void> {
  const option = modes ? undefined : findOption('mode', configOptions);
  const offered = modes?.availableModes.map(({ id }) => id) ?? valuesOf(option);
  const mode = wanted.find((it) => offered.includes(it));
  if (!mode || mode === (modes?.currentModeId ?? option?.currentValue)) return;
  if (option) await server.request('session/set_config_option', { sessionId, configId: option.id, value: mode });
  else await server.request('session/set_mode', { sessionId, modeId: mode });
}
