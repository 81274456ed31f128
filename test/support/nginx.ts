// A real nginx, in the foreground and with all of its files in a scratch folder.
import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Running } from './processes.ts';
import { findNginx, ROOT } from './programs.ts';
import { type Scope, scratchDir } from './scope.ts';
import { until } from './until.ts';

const TEMPORARY = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

async function listens(port: number) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  return socket.destroy();
}

/** `site` is what goes inside `http { }`, and must listen on `port`. */
export async function startNginx(scope: Scope, site: string, port: number) {
  const program = findNginx();
  if (!program) throw new Error('There is no nginx. Install it with `sudo apt-get install nginx-light`.');
  const dir = scratchDir(scope);
  // Started as root, its workers run as nobody.
  chmodSync(dir, 0o755);
  const paths = TEMPORARY.map((name) => `${name}_temp_path ${name};`).join(' ');
  const config = `daemon off; pid nginx.pid; error_log stderr; events {} http { access_log off; ${paths}\n${site}\n}`;
  writeFileSync(join(dir, 'nginx.conf'), config);

  const nginx = new Running(program, ['-p', dir, '-c', 'nginx.conf', '-e', 'stderr'], { env: {}, cwd: dir });
  scope.atEnd(() => nginx.end('SIGTERM'));
  scope.onFailure(() => `--- nginx\n${nginx.stderr.slice(-4000)}`);
  await until('nginx listens', async () => !nginx.alive || (await listens(port)));
  if (!nginx.alive) throw new Error(`nginx exited with ${await nginx.exited}:\n${nginx.stderr}`);
  return nginx;
}

/** nginx as the page on clusters configures it, in front of the nodes on these ports. */
export function startBalancer(scope: Scope, port: number, nodes: number[]) {
  const site = (/```nginx\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/cluster.md'), 'utf8'))?.[1] ?? '')
    .replace('listen 80', `listen 127.0.0.1:${port}`)
    .replaceAll(/server 10\.0\.0\.1:7447(.*)\n.*/g, (_, rest) =>
      nodes.map((it) => `server 127.0.0.1:${it}${rest}`).join(' '),
    );
  return startNginx(scope, site, port);
}
