import * as acp from '@agentclientprotocol/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { setAskingMode, setModel } from '../../src/host/runtimes/acp/options.ts';

/** An ACP server in this process, which notes what it is told to set. */
function connect() {
  const told: string[] = [];
  const [there, back] = [new TransformStream(), new TransformStream()];
  acp
    .agent({ name: 'server' })
    .onRequest('session/set_mode', ({ params }) => {
      told.push(`mode ${params.modeId}`);
      return {};
    })
    .onRequest('session/set_config_option', ({ params }) => {
      told.push(`option ${params.configId} ${params.value}`);
      return { configOptions: [] };
    })
    .connect(acp.ndJsonStream(back.writable, there.readable));
  const connection = acp.client({ name: 'wilco' }).connect(acp.ndJsonStream(there.writable, back.readable));
  onTestFinished(() => connection.close());
  return { server: connection.agent, told };
}

const select = (id: string, values: string[], category?: string): acp.SessionConfigOption => ({
  ...{ id, name: id, category, type: 'select', currentValue: values[0] as string },
  options: values.map((value) => ({ value, name: value })),
});

const modes = { currentModeId: 'auto', availableModes: ['auto', 'default'].map((id) => ({ id, name: id })) };
const asOption = [select('approvals', ['auto', 'default'], 'mode')];

test.each([
  ['as modes', { modes }, ['mode default']],
  ['in both ways', { modes, configOptions: asOption }, ['mode default']],
  ['only as an option', { configOptions: asOption }, ['option approvals default']],
  ['and is in it already', { configOptions: [select('mode', ['default', 'auto'])] }, []],
  ['in no way', { configOptions: [select('mode', ['build', 'plan'])] }, []],
])('a server that offers an asking mode %s', async (_, offers, expected) => {
  const { server, told } = connect();
  await setAskingMode(server, { sessionId: 's', ...offers });
  expect(told).toEqual(expected);
});

test('a model is chosen by an option that has no category', async () => {
  const { server, told } = connect();
  const session = { sessionId: 's', configOptions: [select('model', ['small', 'large'])] };
  await setModel(server, session, { name: 'scout', preset: null, model: 'large' });
  expect(told).toEqual(['option model large']);
});
