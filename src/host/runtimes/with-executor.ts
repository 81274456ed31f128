import type { Executor } from '../core/executor.ts';
import type { Runtime } from './runtime.ts';

/** Wraps a runtime so that its sandbox closes when it stops. */
export const withExecutor = (runtime: Runtime, executor: Executor): Runtime => ({
  state: () => runtime.state(),
  hasBackgroundWork: runtime.hasBackgroundWork?.bind(runtime),
  slashCommands: runtime.slashCommands?.bind(runtime),
  start: (signal) => runtime.start(signal),
  ping: () => runtime.ping(),
  probe: (signal) => runtime.probe(signal),
  run: (turn, control) => runtime.run(turn, control),
  end: () => runtime.end().finally(() => executor.close()),
});
