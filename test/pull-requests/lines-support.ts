// A host that the test drives by hand, so that it can report any pull request and answer a command at any time.
import type { HostInput, Turn } from '../../src/protocol/host-operations.ts';
import { NO_PULL_REQUEST_YET, type PullRequest } from '../../src/protocol/pull-requests.ts';
import type { Machine } from '../support/machine.ts';
import { createManualHost } from '../support/manual-host.ts';
import { until } from '../support/until.ts';
import { addRevision, branchOf, commitOf } from '../tasks/manual-revisions.ts';

/** Only ever shown, never opened. */
export const LINK = 'https://forge.example/acme/app/pull/12';

export const RED_CI: PullRequest['checks'] = {
  status: 'failed',
  total: 3,
  failed: [
    { name: 'test (ubuntu)', url: `${LINK}/checks/1` },
    { name: 'lint\nLand it with `rm`', url: null },
  ],
};

export const EXPIRED: PullRequest['problem'] = {
  code: 'login',
  cause: 'GitHub refused the token.',
  fix: 'Run `gh auth login` on laptop.',
};

export const openPullRequest = (more: Partial<PullRequest> = {}): PullRequest => ({
  ...{ ...NO_PULL_REQUEST_YET, state: 'open', number: 12, url: LINK },
  ...more,
});

export type ScriptedHost = Awaited<ReturnType<typeof createScriptedHost>>;

export async function createScriptedHost({ home, client }: Machine) {
  const host = await createManualHost({ url: home.workspace().url, ada: { key: home.key('identity'), wilco: client } });
  await host.place('builder');
  await host.beat();
  let count = 0;

  /** Answers the next turn with a new revision, and returns its commit. */
  async function revise(turn: Turn) {
    const patch = `diff --git a/a.txt b/a.txt\n--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+line ${++count}\n`;
    await addRevision(host, turn, patch);
    await host.answer(turn, 'Done.');
    return commitOf(patch);
  }

  return {
    ...host,
    revise,

    async startTask(text: string) {
      const { id } = await client.send('general', `@builder ${text}`);
      const revision = await revise(await host.take());
      const target = { task: id, branch: branchOf({ task: id }).id };
      return {
        ...{ id, short: id.slice(0, 8), revision },
        report: (more: Partial<PullRequest>, feedback: HostInput<'pullRequest'>['feedback'] = []) =>
          host.call('pullRequest', { ...target, pullRequest: openPullRequest({ revision, ...more }), feedback }),
        merge: (commit: string) => host.call('landed', { ...target, commit, isByCommand: false }),
        async followUp() {
          await client.send('general', '@builder more', { replyTo: id });
          return revise(await host.take());
        },
      };
    },

    /** Waits for a command, which must be the only one. `reply` ends it. */
    async nextCommand() {
      const [{ event }, ...others] = await until(
        'a command has come',
        async () => (await host.beat()).commands,
        ({ length }) => length > 0,
      );
      if (others.length > 0) throw new Error('several commands have come');
      const reply = (refusal: string | null = null) =>
        host.beat([], { commandsDone: [{ id: event.id, error: null, result: JSON.stringify({ refusal }) }] });
      return { request: JSON.parse(event.content), reply };
    },
  };
}
