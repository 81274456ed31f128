import { addRecoveryKey, claimReset, recoverKey, rotateKey } from '../../src/client/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { createRecoveryCode, parseRecoveryCode } from '../../src/protocol/recovery-code.ts';
import type { Actor, TestRelay } from '../support/relay.ts';

// Each change of key returns the same person with their new key. `url` is the node that makes the change.

export async function rotate(relay: TestRelay, person: Actor, url = relay.url) {
  const next = relay.actor(person.name);
  await rotateKey(url, person.key, next.key);
  return next;
}

/** Returns the recovery key, as an actor. */
export async function addRecovery(relay: TestRelay, by: Actor) {
  const recovery = relay.actor(by.name, parseRecoveryCode(createRecoveryCode()));
  await addRecoveryKey(relay.url, by.key, recovery.key);
  return recovery;
}

export async function recover(relay: TestRelay, recovery: Actor, url = relay.url) {
  const next = relay.actor(recovery.name);
  await recoverKey(url, recovery.key, next.key);
  return next;
}

export async function reset(relay: TestRelay, name: string, admin = relay.ada) {
  const next = relay.actor(name);
  await claimReset(parseLink((await admin.wilco.call('resets.create', { name })).url), next.key);
  return next;
}
