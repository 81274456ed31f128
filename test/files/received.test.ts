// The folders in which a host keeps the files that its agents were sent.
import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { agentFilesFolder, receivedFolder, saveReceived } from '../../src/host/files/received.ts';
import { withBriefing } from '../../src/host/runtimes/with-briefing.ts';
import { sqlite } from '../support/engines.ts';
import { scratchDir } from '../support/scope.ts';
import { sharedRelay } from '../support/wire.ts';

const relay = sharedRelay(sqlite);
const THREAD = 'a'.repeat(64);
const upload = (name: string) => relay.ada.wilco.upload(new File([name], name));

function scratch() {
  const home = new Home(scratchDir());
  return { home, folder: receivedFolder(home, relay.ada.pubkey, THREAD) };
}

test('an id or hash from the relay cannot escape the folder', async () => {
  const { home, folder } = scratch();
  expect(dirname(agentFilesFolder(home, '/../keys'))).toBe(home.path('files'));
  expect(dirname(receivedFolder(home, relay.ada.pubkey, '/../../keys'))).toBe(agentFilesFolder(home, relay.ada.pubkey));
  mkdirSync(home.path('keys'));
  writeFileSync(home.path('keys', 'identity'), 'secret');
  const file = { ...(await upload('identity')), sha256: '../../keys' };
  await expect(saveReceived(relay.ada.wilco, folder, file)).rejects.toMatchObject({ code: 'not_found' });
});

test('saving any received file removes the folders that have been unused for a week', async () => {
  const { home, folder } = scratch();
  const stale = receivedFolder(home, relay.ada.pubkey, 'b'.repeat(64));
  const old = await saveReceived(relay.ada.wilco, stale, await upload('old.txt'));
  utimesSync(stale, 0, 0);
  const fresh = await saveReceived(relay.ada.wilco, folder, await upload('fresh.txt'));
  expect([old, fresh].map(existsSync)).toEqual([false, true]);
});

test("a turn finds its thread's files, and none that an earlier turn fetched from elsewhere", async () => {
  const { home, folder } = scratch();
  const agent = await relay.outsideAgent('scout');
  const files = await Promise.all(['here.txt', 'private.txt'].map(upload));
  await relay.ada.wilco.send('general', '', { files: [files[0]] });
  const paths = await Promise.all(files.map((file) => saveReceived(relay.ada.wilco, folder, file)));
  const turn = {
    agent: relay.ada.pubkey,
    thread: THREAD,
    origin: { pubkey: 'c'.repeat(64) },
    request: null,
    corrections: [],
    results: [],
    earlierResults: [],
    context: [{ files: [files[0]] }],
  };
  const runtime = withBriefing({ run: async () => paths.map(existsSync) }, { home, agent }, agent.wilco);
  expect(await runtime.run(turn, { signal: new AbortController().signal, onProgress: () => undefined })).toEqual([
    true,
    false,
  ]);
});
