import { fetchAccount, rotateKey } from '../../client/keys.ts';
import type { Home } from '../../home/home.ts';
import type { Identity } from '../../home/identity.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type ChangedKey, changeKey } from './change-key.ts';
import { connectWith } from './home-key.ts';

function keyInVariableError(variable: string): WilcoError {
  const problem = `Your key is in ${variable}, where Wilco cannot put the new one, so nothing was changed.`;
  const fix =
    `Run \`wilco open\` and unset ${variable}. Then run \`wilco login LINK\` and \`wilco key rotate\`. ` +
    '`wilco key export` prints the new key.';
  return new WilcoError('user_error', `${problem} ${fix}`);
}

export async function rotateHomeKey(home: Home, identity: Identity): Promise<ChangedKey> {
  const { url, key, source } = identity;
  if (source !== home.keyPath('identity')) throw keyInVariableError(source);
  const { workspace } = (await fetchAccount(connectWith(identity))).history;
  if (workspace !== home.workspace().pubkey) {
    const fix = 'Check WILCO_RELAY_URL, and run `wilco doctor`.';
    throw new WilcoError('conflict', `${url} is not the workspace of ${home.dir}, so nothing was changed. ${fix}`);
  }
  return changeKey(home, 'rotate', { url, workspace }, (next) => rotateKey(url, key, next));
}
