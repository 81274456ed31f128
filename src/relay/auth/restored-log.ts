import { randomHex } from '../../protocol/keys.ts';
import type { Store } from '../../store/store.ts';

/**
 * A secret that the machine which the backup came from never had. Null if the log was not restored from a backup. The
 * first node to start makes it.
 */
export async function loadRestoredLogSecret(store: Store): Promise<string | null> {
  const { log_id } = store.head;
  const found = await store.read((data) => data.restorations.get(log_id));
  if (!found || found.secret) return found?.secret ?? null;
  const random = randomHex(32);
  return store.write(({ restorations }) => {
    const restoration = restorations.get(log_id) ?? found;
    const { secret = random } = restoration;
    restorations.put({ ...restoration, secret });
    return secret;
  });
}
