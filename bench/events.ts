// Measures durable events per second, from 50 connections.
import { compareRates } from './support/load.ts';
import type { Measure } from './support/measure.ts';
import { floodOf } from './support/yardsticks.ts';

export const measure: Measure = () => compareRates(floodOf, { unit: 'events a second', times: 20 });
