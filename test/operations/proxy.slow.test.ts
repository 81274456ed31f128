// Runs the configuration in docs/operations.md in a real nginx. NAME is not a loopback name, which the relay always allows.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { createSignInLink } from '../../src/client/sign-in.ts';
import { limits } from '../../src/protocol/limits.ts';
import { sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { describeWith, nginx } from '../support/needs.ts';
import { startNginx } from '../support/nginx.ts';
import { freePort } from '../support/ports.ts';
import { ROOT } from '../support/programs.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { scratchDir, suiteScope, testScope } from '../support/scope.ts';
import { say, Wire } from '../support/wire.ts';

const NAME = 'chat.wilco.test';

function makeCertificate(dir: string) {
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout privkey.pem';
  const args = `req -x509 ${key} -out fullchain.pem -subj /CN=${NAME} -addext subjectAltName=DNS:${NAME}`;
  execFileSync('openssl', args.split(' '), { cwd: dir, stdio: 'pipe' });
  return join(dir, 'fullchain.pem');
}

function siteInDocs(certificates: string, port: number, relay: string) {
  const [, block] = /```nginx\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/operations.md'), 'utf8'));
  return block
    .replaceAll('/etc/letsencrypt/live/chat.example.com', certificates)
    .replace('chat.example.com', NAME)
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('http://127.0.0.1:7447', relay);
}

describeWith(nginx, 'behind nginx, with TLS', () => {
  const scope = suiteScope();
  let relay: TestRelay;
  let [url, certificate] = ['', ''];

  beforeAll(async () => {
    const [dir, port] = [scratchDir(scope), await freePort()];
    url = `https://${NAME}:${port}`;
    certificate = makeCertificate(dir);
    relay = await relayOn(sqlite, { url, scope });
    await startNginx(scope, siteInDocs(dir, port, relay.url), port);
  });

  const machine = () =>
    new Machine({
      NODE_EXTRA_CA_CERTS: certificate,
      NODE_OPTIONS: `--import ${JSON.stringify(join(ROOT, 'test/operations/resolve-site.js'))}`,
    });

  test('an invite lets a colleague in, who signs requests, and sends and fetches the largest file', async () => {
    const invite = await relay.ada.wilco.call('links.invite', {});
    expect(invite.url).toContain(`${url}/invite/`);
    const bo = machine();
    await bo.wilco('login', invite.url, '--name', 'bo');
    expect(bo.home.workspace().url).toBe(url);

    const bytes = randomBytes(limits.fileBytes);
    writeFileSync(join(bo.dir, 'large.bin'), bytes);
    const { id } = await bo.wilco('send', 'general', 'a file', '--file', 'large.bin');
    expect((await relay.ada.wilco.call('messages.get', { id })).files[0].url).toContain(`${url}/media/`);
    await bo.wilco('download', id, '--to', 'fetched');
    expect(readFileSync(join(bo.dir, 'fetched', 'large.bin')).equals(bytes)).toBe(true);
  });

  test('a sign-in link brings a key to another device', async () => {
    const link = await createSignInLink(relay.ada.wilco, relay.ada.key);
    expect(link).toContain(`${url}/sign-in/`);
    const phone = machine();
    await phone.wilco('login', link);
    expect(phone.home.key('identity').pubkey).toBe(relay.ada.pubkey);
  });

  test("a page's socket signs in with the public address, and with no other, and gets what is posted", async () => {
    const lookup = (_name, _options, found) => found(null, [{ address: '127.0.0.1', family: 4 }]);
    const wire = new Wire(url, testScope, { ca: readFileSync(certificate), origin: url, lookup });
    expect(await wire.signIn(relay.ada, { relay: 'wss://other.wilco.test' })).toContain('the relay tag');
    expect(await wire.signIn(relay.ada)).toBeNull();
    const live = await wire.subscribe({ kinds: [9], '#h': [relay.general] });
    const { id } = await relay.ada.wilco.send('general', 'from inside');
    expect(await live.next((event) => event.id === id)).toMatchObject({ content: 'from inside' });
    await wire.publish(say(relay.general, 'from outside'));
  });
});
