// The last step of a ping. That it runs at all proves that the relay and the host are up.
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { RuntimeSupervisor } from './runtime-supervisor.ts';

const failed = (why: string): WilcoError => new WilcoError('error', `The relay and the host are up, but ${why}`);

/** It makes no model call, and changes no hold. */
export async function ping(name: string, supervisor: RuntimeSupervisor): Promise<string> {
  const { status, hold } = supervisor.report();
  if (supervisor.stopped) throw failed(`the runtime is stopped. Its owner can run \`wilco agents start ${name}\`.`);
  if (hold?.reason === 'crashed')
    throw failed(`the runtime has crashed, and \`wilco agents restart ${name}\` tries it again: ${hold.detail}`);
  try {
    if (status !== 'running') await supervisor.start({ afresh: false });
    const found = await supervisor.wake().runtime.ping();
    return hold ? `${found}, but its work is held (${hold.reason})` : found;
  } catch (error) {
    throw failed(`the ping failed: ${messageOf(error)}`);
  }
}
