// Preloaded into a host to skew its wall clock by DRILL_SKEW times twenty minutes.
// Each SIGUSR2 moves the clock to the next state: correct, fast, slow, correct.
// With DRILL_SKEW_FILE, as in a relay, each SIGUSR2 reads the skew in milliseconds from that file instead.
import { readFileSync } from 'node:fs';

const { DRILL_SKEW = 0, DRILL_SKEW_FILE } = process.env;
const TWENTY_MINUTES = 20 * 60_000;
let skew = Number(DRILL_SKEW) * TWENTY_MINUTES;

process.on('SIGUSR2', () => {
  if (DRILL_SKEW_FILE) skew = Number(readFileSync(DRILL_SKEW_FILE, 'utf8'));
  else skew = skew > 0 ? -TWENTY_MINUTES : skew + TWENTY_MINUTES;
});

const trueNow = Date.now;
Date.now = () => trueNow() + skew;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, kind) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], kind),
});
