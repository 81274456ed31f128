// Reset links for a shell on this relay's machine, whose holder can read the database anyway. The workspace's key would
// not do as proof: every backup has it, and so does each machine that once ran the relay.
import { type Context, Hono } from 'hono';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { LOCAL_PATH, LOCAL_SECRET_HEADER } from '../../../protocol/http.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { keyOperations } from '../../../protocol/operations/keys.ts';
import { findMember } from '../../core/lookup.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { errorResponse } from '../../http/api.ts';
import { type Env, isSameSecret, parseBody, readBytes } from '../../http/request.ts';
import { issueResetLink, resetEffects } from './resets.ts';

function findPerson({ directory }: Transaction, name: string): string {
  const member = findMember(directory, name);
  if (member.type === 'person') return member.pubkey;
  throw new WilcoError('user_error', `${member.name} is an agent, and only a person's key can be reset.`);
}

export function localResetRoutes(node: RelayNode): Hono<Env> {
  async function readName(context: Context<Env>): Promise<string> {
    if (!isSameSecret(context.req.header(LOCAL_SECRET_HEADER) ?? '', node.localSecret)) {
      const fix = "Run `wilco members reset HANDLE` on the relay's machine, with the relay's WILCO_HOME.";
      throw new Refusal('restricted', "that is not this relay's secret", fix);
    }
    await node.cluster.catchUp();
    return parseBody((await readBytes(context)).toString(), keyOperations['resets.create'].input).name;
  }

  const app = new Hono<Env>();
  app.onError((thrown, context) => errorResponse(node, thrown, context));
  app.post(`${LOCAL_PATH}/resets.preview`, async (context) => {
    const name = await readName(context);
    return context.json(await node.store.readAsRelay((tx) => resetEffects(tx, findPerson(tx, name))));
  });
  app.post(`${LOCAL_PATH}/resets.create`, async (context) => {
    const [name, code] = [await readName(context), randomHex(16)];
    const issue = (tx: Transaction): object => issueResetLink(node, tx, tx.relay, findPerson(tx, name), code);
    return context.json(await node.store.writeAsRelay(issue));
  });
  return app;
}
