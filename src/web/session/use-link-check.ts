import { useEffect, useState } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';
import { createClient } from '../workspace/session.ts';
import { loadUnreplacedKey } from './current-user.ts';

/** `problem` says why the link is dead, and is null if it may still work. */
type LinkCheck = { problem: WilcoError | null };

async function checkLink(): Promise<LinkCheck> {
  try {
    const { code, type } = parseLink(location.href);
    await createClient((await loadUnreplacedKey()) ?? Key.generate()).call('links.check', { code, type });
    return { problem: null };
  } catch (error) {
    // If the relay cannot answer now, using the link will find out.
    return { problem: error instanceof WilcoError && !error.retryable ? error : null };
  }
}

/** Checks the link that this page was opened with. Undefined until the relay has answered. */
export function useLinkCheck(): LinkCheck | undefined {
  const [check, setCheck] = useState<LinkCheck>();
  useEffect(() => void checkLink().then(setCheck), []);
  return check;
}
