// Preloaded into a host. Its wall clock is off by DRILL_SKEW, and each SIGUSR2 moves it: right, fast, slow, right.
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
