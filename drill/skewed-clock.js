// Preloaded into a host to skew its wall clock by DRILL_SKEW times twenty minutes.
// Each SIGUSR2 moves the clock to the next state: correct, fast, slow, correct.
const TWENTY_MINUTES = 20 * 60_000;
let skew = Number(process.env.DRILL_SKEW) * TWENTY_MINUTES;

process.on('SIGUSR2', () => {
  skew = skew > 0 ? -TWENTY_MINUTES : skew + TWENTY_MINUTES;
});

const trueNow = Date.now;
Date.now = () => trueNow() + skew;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, kind) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], kind),
});
