import { keyless } from '../client/keyless.ts';
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import { Home } from '../home/home.ts';
import { HostLink } from '../home/host-link.ts';
import { actingAgent, type Identity, keyedIdentity } from '../home/identity.ts';
import { WilcoError } from '../protocol/errors.ts';

export interface Session {
  wilco: Wilco;
  /** Present in an agent's shell, where the host signs. */
  host?: HostLink;
}

/** Whoever runs this command. */
export function openSession(): Session {
  const home = new Home();
  const shell = actingAgent(home);
  if (!shell) return { wilco: connect(keyedIdentity(home)) };
  const host = new HostLink(shell);
  return { wilco: keyless(host), host };
}

/** A client for an identity; by default, for whoever runs this command. */
export const connect = (identity?: Identity): Wilco =>
  identity ? new Wilco(new Transport(identity)) : openSession().wilco;

/** For `catch`, where a thing that is not there is no failure. */
export function unlessNotFound(error: unknown): undefined {
  if (error instanceof WilcoError && error.code === 'not_found') return undefined;
  throw error;
}
