import { expect, test } from 'vitest';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';

const fifty = (make: (n: number) => string) => Array.from({ length: 50 }, (_, n) => make(n));

test('a full claim is compared with 200 file leases, unless its globs are made to be slow', async () => {
  const relay = await relayOn(sqlite);
  const scout = await relay.outsideAgent('scout');
  async function claimBeside(repo: string, held: (n: number) => string, wanted: (n: number) => string) {
    for (const from of [0, 50, 100, 150])
      await scout.wilco.call('leases.claim', { repo, paths: fifty((n) => held(from + n)) });
    return relay.ada.wilco.call('leases.claim', { repo, paths: fifty(wanted) });
  }
  const inFolder = (name: string) => `packages/storefront/src/components/checkout/${name}`;
  const claimed = await claimBeside(
    'app',
    (n) => inFolder(`payment-form-${n}.tsx`),
    (n) => inFolder(`*-${n}.css`),
  );
  expect(claimed).toHaveLength(50);

  await scout.wilco.call('leases.release', {});
  const slow = claimBeside(
    'other',
    (n) => `${'a'.repeat(290)}${n}`,
    (n) => `*${'a'.repeat(150)}b${n}`,
  );
  await expect(slow).rejects.toThrow('Give fewer paths, or shorter globs');
});
