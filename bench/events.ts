// Measures durable events per second, from 50 connections.
import { compareRates } from './support/load.ts';
import type { Benchmark } from './support/measure.ts';
import { coldFlood, warmFlood } from './support/shared-results.ts';

export const measure: Benchmark = async () => [
  ...(await compareRates(warmFlood, { unit: 'events a second', times: 30 })),
  ...(await compareRates(coldFlood, { unit: 'events a second from a cold start', times: 20 })),
];
