// The last step of a ping. Reaching it proves that the relay and the host are up.
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { RuntimeSupervisor } from './runtime-supervisor.ts';

const pingError = (why: string): WilcoError => new WilcoError('error', `The relay and the host are up, but ${why}`);

/** Makes no model call, and does not change any hold. */
export async function ping(name: string, supervisor: RuntimeSupervisor): Promise<string> {
  const { status, hold } = supervisor.report();
  if (supervisor.stopped) throw pingError(`the runtime is stopped. Its owner can run \`wilco agents start ${name}\`.`);
  if (hold?.reason === 'crashed')
    throw pingError(`the runtime has crashed (run \`wilco agents restart ${name}\` to try again): ${hold.detail}`);
  try {
    if (status !== 'running') await supervisor.start({ clearHold: false });
    const result = await supervisor.ensureRuntime().runtime.ping();
    return hold ? `${result}, but its work is held (${hold.reason})` : result;
  } catch (error) {
    throw pingError(`the ping failed: ${messageOf(error)}`);
  }
}
