/** One timed stretch: how much was done a second, and the share of one core that the load itself took. */
export interface Round {
  perSecond: number;
  cpuShare: number;
}

/** Starts the clock. What it gives is called with how much was done, and by when. */
export function stopwatch(): (count: number, endedAt?: number) => Round {
  const [began, before] = [performance.now(), process.cpuUsage()];
  return (count, endedAt = performance.now()) => {
    const { user, system } = process.cpuUsage(before);
    const ms = endedAt - began;
    return { perSecond: (1000 * count) / ms, cpuShare: (user + system) / 1000 / ms };
  };
}
