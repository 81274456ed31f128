// Measures durable events per second, from 50 connections.
import { compareRates } from './support/load.ts';
import type { Benchmark } from './support/measure.ts';
import { measureFlood } from './support/shared-results.ts';

export const measure: Benchmark = () => compareRates(measureFlood, { unit: 'events a second', times: 20 });
