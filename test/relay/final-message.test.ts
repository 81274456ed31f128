import { expect, test } from 'vitest';
import { fileTags } from '../../src/protocol/files.ts';
import { encodeMessageTags, threadTags } from '../../src/protocol/message-tags.ts';
import * as templates from '../../src/protocol/templates.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';

test.each([
  ['is not posted again', false],
  ['is posted if it has files', true],
])("a final message that repeats a tool's post %s", async (_, hasFile) => {
  const relay = await relayOn(sqlite);
  const host = await createManualHost(relay);
  const scout = await host.place('scout');
  await host.beat();
  const { id } = await relay.ada.wilco.send('general', '@scout draw it');
  const turn = await host.take();
  const place = [['h', relay.general], ...threadTags({ root: id, parent: id })];
  const posted = await scout.publish(templates.message('Here.', [...place, ...encodeMessageTags({ turn })]));

  const files = hasFile ? fileTags([await scout.upload(new File(['a chart'], 'chart.txt'))]) : [];
  const tags = [...place, ...files, ...encodeMessageTags({ turn, answers: turn.delivery })];
  const final = scout.sign(templates.message('Here.', tags));
  await host.finish(turn, { type: 'final', events: [final] });
  const { deliveries } = await relay.ada.wilco.call('deliveries', { id });
  expect(deliveries).toMatchObject([{ state: 'answered', answer: hasFile ? final.id : posted.id }]);
});
