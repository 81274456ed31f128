// Sets a session's model and its mode.
import type { ClientContext, NewSessionResponse, SessionConfigOption } from '@agentclientprotocol/sdk';
import type { AgentSpec } from '../../../home/agents.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { presets } from '../presets.ts';

/** The modes in which Claude, Gemini and Codex ask the client about a tool call, and do not let a model judge it. */
const ASKING_MODES = ['default', 'workspace-write'];

/** ACP lets a server leave out an option's category. */
const findOption = (what: 'model' | 'mode', options?: SessionConfigOption[] | null): SessionConfigOption | undefined =>
  options?.find(({ category }) => category === what) ?? options?.find(({ id }) => id === what);

function valuesOf(option: SessionConfigOption | undefined): string[] {
  const choices = option?.type === 'select' ? option.options.flatMap((it) => ('group' in it ? it.options : it)) : [];
  return choices.map(({ value }) => value);
}

/** Sets the model, unless the runtime takes it from an environment variable. */
export async function setModel(
  server: ClientContext,
  { sessionId, configOptions }: NewSessionResponse,
  { name, preset, model }: Pick<AgentSpec, 'name' | 'preset' | 'model'>,
): Promise<void> {
  if (model === null || (preset && presets[preset].modelVariable)) return;
  const option = findOption('model', configOptions);
  if (option?.currentValue === model) return;
  try {
    if (option) await server.request('session/set_config_option', { sessionId, configId: option.id, value: model });
    // Servers that predate ACP's config options, such as Hermes, have a separate method.
    else await server.request('session/set_model', { sessionId, modelId: model });
  } catch (error) {
    const values = valuesOf(option);
    const offered = values.length > 0 ? ` It offers ${values.join(', ')}.` : '';
    const fix = `Choose another with \`wilco agents edit ${name} --model NAME\`.`;
    throw new Error(`it refused the model ${model} (${messageOf(error)}). ${fix}${offered}`);
  }
}

/** Switches to a mode that asks for permission. A server lists its modes directly, or only as a config option. */
export async function setAskingMode(
  server: ClientContext,
  { sessionId, modes, configOptions }: NewSessionResponse,
): Promise<void> {
  const option = modes ? undefined : findOption('mode', configOptions);
  const offered = modes?.availableModes.map(({ id }) => id) ?? valuesOf(option);
  const mode = ASKING_MODES.find((it) => offered.includes(it));
  if (!mode || mode === (modes?.currentModeId ?? option?.currentValue)) return;
  if (option) await server.request('session/set_config_option', { sessionId, configId: option.id, value: mode });
  else await server.request('session/set_mode', { sessionId, modeId: mode });
}
