// `npm run fuzz -- [--seed N] [--seconds N] [TARGET…]`
import { parseArgs } from 'node:util';
import { fuzz } from './run.ts';
import { targets } from './targets/index.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: '1' }, seconds: { type: 'string', default: '10' } },
});
const [seed, seconds] = [Number(values.seed), Number(values.seconds)];
const known = targets.map(({ name }) => name);
if (!Number.isInteger(seed) || !(seconds > 0) || positionals.some((name) => !known.includes(name))) {
  console.error(`Usage: npm run fuzz -- [--seed N] [--seconds N] [TARGET…]\nThe targets are: ${known.join(', ')}`);
  process.exit(2);
}

for (const name of positionals.length > 0 ? positionals : known) {
  const { inputs, findings } = await fuzz({ seed, seconds, names: [name] });
  console.log(`${name}: ${inputs} inputs, ${findings.length} findings`);
  for (const { index, problem, input } of findings) console.log(`  ${index}: ${problem}\n    ${JSON.stringify(input)}`);
  if (findings.length > 0) process.exitCode = 1;
}
