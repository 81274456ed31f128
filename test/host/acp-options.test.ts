import * as acp from '@agentclientprotocol/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { setAskingMode, setModel } from '../../src/host/runtimes/acp/options.ts';

/** An ACP server in this process, which records the modes and options that are set. */
function connect() {
  const calls: string[] = [];
  const [toServer, toClient] = [new TransformStream(), new TransformStream()];
  acp
    .agent({ name: 'server' })
    .onRequest('session/set_mode', ({ params }) => {
      calls.push(`mode ${params.modeId}`);
      return {};
    })
    .onRequest('session/set_config_option', ({ params }) => {
      calls.push(`option ${params.configId} ${params.value}`);
      return { configOptions: [] };
    })
    .connect(acp.ndJsonStream(toClient.writable, toServer.readable));
  const connection = acp.client({ name: 'wilco' }).connect(acp.ndJsonStream(toServer.writable, toClient.readable));
  onTestFinished(() => connection.close());
  return { server: connection.agent, calls };
}

const select = (id: string, values: string[], category?: string): acp.SessionConfigOption => ({
  id,
  name: id,
  category,
  type: 'select',
  currentValue: values[0] as string,
  options: values.map((value) => ({ value, name: value })),
});

const modes = { currentModeId: 'auto', availableModes: ['auto', 'default'].map((id) => ({ id, name: id })) };
const asOption = [select('approvals', ['auto', 'default'], 'mode')];

test.each([
  ['as modes', { modes }, ['mode default']],
  ['in both ways', { modes, configOptions: asOption }, ['mode default']],
  ['only as an option', { configOptions: asOption }, ['option approvals default']],
  ['and is in it already', { configOptions: [select('mode', ['default', 'auto'])] }, []],
  ['not at all', { configOptions: [select('mode', ['build', 'plan'])] }, []],
])('setting the asking mode of a server that offers it %s', async (_, offers, expected) => {
  const { server, calls } = connect();
  await setAskingMode(server, { sessionId: 's', ...offers });
  expect(calls).toEqual(expected);
});

test('a model is chosen by an option that has no category', async () => {
  const { server, calls } = connect();
  const session = { sessionId: 's', configOptions: [select('model', ['small', 'large'])] };
  await setModel(server, session, { name: 'scout', preset: null, model: 'large' });
  expect(calls).toEqual(['option model large']);
});
