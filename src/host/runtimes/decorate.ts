import type { Runtime } from './runtime.ts';

/** A runtime that does what `runtime` does, except for `changes`. */
export const decorate = (runtime: Runtime, changes: Partial<Runtime>): Runtime => ({
  state: () => runtime.state(),
  hasBackgroundWork: runtime.hasBackgroundWork?.bind(runtime),
  slashCommands: runtime.slashCommands?.bind(runtime),
  start: (signal) => runtime.start(signal),
  ping: () => runtime.ping(),
  probe: (signal) => runtime.probe(signal),
  run: (turn, control) => runtime.run(turn, control),
  end: () => runtime.end(),
  ...changes,
});
