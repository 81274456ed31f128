import { expect, test } from 'vitest';
import { fuzz } from './run.ts';

test('no parser crashes, hangs or breaks a promise in a short run of the fuzzer', async () => {
  const { inputs, findings } = await fuzz({ seed: 1, inputs: 100 });
  expect(findings).toEqual([]);
  expect(inputs).toBeGreaterThan(2000);
});
