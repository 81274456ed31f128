// Finds out which workspace is at an address. A workspace is identified by its key, and may have several addresses.
import { z } from 'zod';
import { unreachableError } from '../../client/transport.ts';
import type { Home } from '../../home/home.ts';
import { errorBodySchema, WilcoError } from '../../protocol/errors.ts';
import { hex64, jsonOf } from '../../protocol/event.ts';
import { httpUrl, isLoopback } from '../../protocol/links.ts';
import { SECOND } from '../../protocol/time.ts';

export interface FoundRelay {
  url: string;
  /** What the relay says, which proves nothing. */
  workspace: string;
}

/** The id that the relay advertises. Undefined if what answers is not a relay. */
export async function fetchWorkspaceId(url: string): Promise<string | undefined> {
  const { status, text } = await fetch(`${url}/info`, { signal: AbortSignal.timeout(10 * SECOND) })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch((error: Error) => Promise.reject(unreachableError(url, error.cause ?? error)));
  if (status >= 502 && status <= 504) throw unreachableError(url, `HTTP ${status}`);
  const refusal = status === 403 ? jsonOf(errorBodySchema).safeParse(text).data : undefined;
  if (refusal) throw new WilcoError(refusal.error, refusal.message);
  return jsonOf(z.object({ self: hex64 })).safeParse(text).data?.self;
}

/** The addresses that a pasted one may mean, longest first. It may be that of a page of the web app. */
export function candidateUrls(pasted: string): string[] {
  const text = pasted.replace(/^[\s"'“‘<(]+|[\s"'”’>).,]+$/g, '');
  const scheme = isLoopback(URL.parse(`http://${text}`)?.hostname ?? '') ? 'http' : 'https';
  const { origin, pathname } = new URL(httpUrl(text.includes('://') ? text : `${scheme}://${text}`));
  const segments = pathname.split('/').filter(Boolean);
  const paths = segments.map((_, index) => [origin, ...segments.slice(0, index + 1)].join('/'));
  return [...paths.reverse(), origin];
}

async function probe(pasted: string): Promise<FoundRelay> {
  const urls = candidateUrls(pasted);
  for (const url of urls) {
    const workspace = await fetchWorkspaceId(url);
    if (workspace) return { url, workspace };
  }
  throw new WilcoError('user_error', `There is no Wilco relay at ${urls.at(-1)}. Give the address of the web app.`);
}

/** The relay to log in at. Refuses any workspace but the home's, if the home has one. */
export async function findRelay(home: Home, pasted: string): Promise<FoundRelay> {
  const saved = home.findWorkspace();
  const found = await probe(pasted).catch((error: unknown) => {
    // A link has the relay's public address, which may not work from the relay's own machine.
    if (saved?.relay && error instanceof WilcoError && error.retryable) return probe(saved.url);
    throw error;
  });
  if (!saved || saved.pubkey === found.workspace) return found;
  const problem = `${home.dir} already belongs to another workspace, at ${saved.url}.`;
  throw new WilcoError('conflict', `${problem} To log in to this one, set WILCO_HOME to another folder.`);
}
