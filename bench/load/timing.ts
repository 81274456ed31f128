/** The result of one timed round: operations per second, and the share of one core that the load generator used. */
export interface RoundResult {
  perSecond: number;
  cpuShare: number;
}

/** Starts timing. Call the returned function with the number of operations and, optionally, the end time. */
export function startStopwatch(): (count: number, endedAt?: number) => RoundResult {
  const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
  return (count, endedAt = performance.now()) => {
    const { user, system } = process.cpuUsage(cpuBefore);
    const ms = endedAt - startedAt;
    return { perSecond: (1000 * count) / ms, cpuShare: (user + system) / 1000 / ms };
  };
}
