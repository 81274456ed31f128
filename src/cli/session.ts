import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import { Home } from '../home/home.ts';
import { type Identity, readIdentity } from '../home/identity.ts';
import { WilcoError } from '../protocol/errors.ts';

/** A client for whoever runs this command. */
export const connect = (identity: Identity = readIdentity(new Home())): Wilco => new Wilco(new Transport(identity));

/** For `catch`, where a thing that is not there is no failure. */
export function unlessNotFound(error: unknown): undefined {
  if (error instanceof WilcoError && error.code === 'not_found') return undefined;
  throw error;
}
