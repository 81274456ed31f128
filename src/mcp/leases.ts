// The tools for leases on files.
import { z } from 'zod';
import { leaseScope } from '../home/lease-paths.ts';
import { describeFileLease, type FileLeaseView } from '../protocol/file-leases.ts';
import { parseDuration } from '../protocol/time.ts';
import { type Actor, reading, tool, word } from './tool.ts';
import { quoted } from './words.ts';

const paths = z.array(word).describe('Files, folders or globs, from the top of the repository.');

const lines = ({ wilco }: Actor, leases: FileLeaseView[], none = ''): string[] =>
  leases.length > 0 ? leases.map((lease) => `${describeFileLease(lease, wilco.now())}.`) : [none];

const claim = tool(
  'Tell other agents in this repository that you are working on these files, before a change that takes a while. ' +
    'It is refused if another holds any of them. Your work renews it. Release it when you are done.',
  {
    paths: paths.min(1),
    shared: z.boolean().optional().describe('Let others hold shared leases on them too.'),
    ttl: word.optional().describe('How long it outlasts your last tool call. Default: 30m.'),
  },
  async ({ paths, shared, ttl }, actor) => {
    const terms = { mode: shared ? 'shared' : 'exclusive', ttlMs: ttl ? parseDuration(ttl) : undefined } as const;
    return lines(
      actor,
      await actor.wilco.call('leases.claim', { ...(await leaseScope(actor.host?.shell, paths)), ...terms }),
    );
  },
);

const release = tool(
  'Give up leases on files. Default: all of yours.',
  { paths: paths.default([]) },
  async (input, actor) => {
    const scope = input.paths.length > 0 ? await leaseScope(actor.host?.shell, input.paths) : {};
    const released = await actor.wilco.call('leases.release', scope);
    return released.length > 0 ? released.map(({ path }) => `Released ${quoted(path)}.`) : ['You held none.'];
  },
);

const list = tool('Every lease on files in this repository, yours too.', {}, async (_, actor) => {
  const { repo } = await leaseScope(actor.host?.shell, []);
  return lines(actor, await actor.wilco.call('leases.list', { repo }), 'Nobody holds a lease here.');
});

const check = tool(
  'Whether another agent is working on these files.',
  { paths: paths.min(1) },
  async (input, actor) => {
    const held = await actor.wilco.call('leases.check', await leaseScope(actor.host?.shell, input.paths));
    return lines(actor, held, 'Nobody else holds any of them.');
  },
);

export const leases = {
  lease_claim: claim,
  lease_release: release,
  lease_list: reading(list),
  lease_check: reading(check),
};
