// Chooses a session's model, where no variable can.
import type { ClientContext, SessionConfigOption } from '@agentclientprotocol/sdk';
import type { AgentSpec } from '../../home/agents.ts';
import { messageOf } from '../../protocol/errors.ts';
import { presets } from '../presets.ts';

export async function chooseModel(
  server: ClientContext,
  { sessionId, configOptions }: { sessionId: string; configOptions?: SessionConfigOption[] | null },
  { name, preset, model }: Pick<AgentSpec, 'name' | 'preset' | 'model'>,
): Promise<void> {
  if (model === null || (preset && presets[preset].modelVariable)) return;
  const option = configOptions?.find(({ category }) => category === 'model');
  if (option?.currentValue === model) return;
  try {
    if (option) await server.request('session/set_config_option', { sessionId, configId: option.id, value: model });
    // Servers from before ACP had config options, such as Hermes, have a method for it.
    else await server.request('session/set_model', { sessionId, modelId: model });
  } catch (error) {
    const choices = option?.type === 'select' ? option.options.flatMap((it) => ('group' in it ? it.options : it)) : [];
    const offered = choices.length > 0 ? ` It offers ${choices.map(({ value }) => value).join(', ')}.` : '';
    const mend = `Choose another with \`wilco agents edit ${name} --model NAME\`.`;
    throw new Error(`it refused the model ${model} (${messageOf(error)}). ${mend}${offered}`);
  }
}
