// Serves an UPDATES frame: what the client has missed, EOSE, and then each new update.
import { firstIssue, Refusal } from '../../protocol/errors.ts';
import { updatesRequestSchema } from '../../protocol/update-schemas.ts';
import type { Signer } from '../core/signer.ts';
import type { LiveUpdates } from '../live/live-updates.ts';
import type { Connection } from './connection.ts';

const FRAME_END = Buffer.from(']');

/** A socket has one stream of updates, so this replaces any earlier one. Throws if the request is refused. */
export function followUpdates(
  updates: LiveUpdates,
  connection: Connection,
  { node, account, key }: Signer,
  id: string,
  raw: unknown,
): void {
  node.rates.take('read', account);
  const request = updatesRequestSchema.safeParse(raw);
  if (!request.success) throw new Refusal('invalid', `malformed request for updates: ${firstIssue(request.error)}`);
  if (connection.updates) updates.delete(connection.updates);
  // A queued frame may have outlived its socket, and then nothing would end its updates.
  if (!connection.isOpen) return;
  const start = Buffer.from(`["UPDATE",${JSON.stringify(id)},`);
  connection.updates = {
    account,
    key,
    send: (update) => connection.sendParts(start, Buffer.concat([update, FRAME_END])),
    onCaughtUp: () => connection.send('EOSE', id),
    onFailure: (reason) => connection.send('CLOSED', id, reason),
  };
  updates.add(connection.updates, request.data);
}
