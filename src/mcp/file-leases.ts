// The tools for leases on files.
import { z } from 'zod';
import { resolveFileLeaseScope } from '../home/file-lease-paths.ts';
import { describeFileLease, type FileLeaseView } from '../protocol/file-leases.ts';
import { parseDuration } from '../protocol/time.ts';
import { quoted } from './format.ts';
import { type Actor, asReadOnly, defineTool, nonEmptyString } from './tool.ts';

const paths = z.array(nonEmptyString).describe('Files, folders or globs, relative to the repository root.');

const fileLeaseLines = ({ wilco }: Actor, fileLeases: FileLeaseView[], emptyText = ''): string[] =>
  fileLeases.length > 0 ? fileLeases.map((fileLease) => `${describeFileLease(fileLease, wilco.now())}.`) : [emptyText];

const claim = defineTool(
  'Tell other agents in this repository that you are working on these files, before a change that takes a while. ' +
    'Fails if another agent holds any of them. Your activity renews the lease. Release it when you are done.',
  {
    paths: paths.min(1),
    shared: z.boolean().optional().describe('Let others hold shared leases on them too.'),
    ttl: nonEmptyString.optional().describe('How long the lease lasts after your last tool call. Default: 30m.'),
  },
  async ({ paths, shared, ttl }, actor) => {
    const terms = { mode: shared ? 'shared' : 'exclusive', ttlMs: ttl ? parseDuration(ttl) : undefined } as const;
    return fileLeaseLines(
      actor,
      await actor.wilco.call('leases.claim', { ...(await resolveFileLeaseScope(actor.host?.shell, paths)), ...terms }),
    );
  },
);

const release = defineTool(
  'Release leases on files. Default: all of yours.',
  { paths: paths.default([]) },
  async (input, actor) => {
    const scope = input.paths.length > 0 ? await resolveFileLeaseScope(actor.host?.shell, input.paths) : {};
    const released = await actor.wilco.call('leases.release', scope);
    return released.length > 0
      ? released.map(({ path }) => `Released ${quoted(path)}.`)
      : ['You had no file leases to release.'];
  },
);

const list = defineTool('List all file leases in this repository, including yours.', {}, async (_, actor) => {
  const { repo } = await resolveFileLeaseScope(actor.host?.shell, []);
  return fileLeaseLines(
    actor,
    await actor.wilco.call('leases.list', { repo }),
    'Nobody holds a file lease in this repository.',
  );
});

const check = defineTool(
  'Check whether another agent is working on these files.',
  { paths: paths.min(1) },
  async (input, actor) => {
    const held = await actor.wilco.call('leases.check', await resolveFileLeaseScope(actor.host?.shell, input.paths));
    return fileLeaseLines(actor, held, 'Nobody else holds a lease on those files.');
  },
);

export const fileLeaseTools = {
  lease_claim: claim,
  lease_release: release,
  lease_list: asReadOnly(list),
  lease_check: asReadOnly(check),
};
