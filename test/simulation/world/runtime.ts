// The program behind an agent. While the faults last, each turn behaves at random; afterwards each is answered.
import { type Clock, sleep } from '../../../src/host/core/clock.ts';
import { RuntimeFailure } from '../../../src/host/runtimes/failures.ts';
import type { Runtime, TurnControl, TurnEnd } from '../../../src/host/runtimes/runtime.ts';
import { shortId } from '../../../src/protocol/explain.ts';
import type { Turn } from '../../../src/protocol/host-operations.ts';
import { DAY } from '../../../src/protocol/time.ts';
import { agentNames, agents, ownerOf, timers } from './fixtures.ts';
import type { World } from './world.ts';

export const behaviorWeights = {
  answers: 4,
  delegates: 7,
  'runs a tool': 2,
  'answers late': 2,
  'asks approval': 2,
  'says nothing': 2,
  stalls: 1,
  errs: 2,
  crashes: 2,
  'hits a quota': 2,
  'needs a login': 1,
};

export class RandomRuntime implements Runtime {
  readonly #name: string;
  readonly #world: World;
  readonly #clock: Clock;
  readonly #onDeath: (detail: string) => void;

  constructor(name: string, world: World, clock: Clock, onDeath: (detail: string) => void) {
    this.#name = name;
    this.#world = world;
    this.#clock = clock;
    this.#onDeath = onDeath;
  }

  state = () => ({ status: 'running' as const, pid: 1 });
  ping = async () => 'it answers';
  start = (signal: AbortSignal) => this.#pause(1, 50, signal);
  probe = this.start;
  end = () => this.#pause(1, 50);

  async run(turn: Turn, control: TurnControl): Promise<TurnEnd> {
    const { random, history, faultsStopped, commonBehavior } = this.#world;
    const { signal } = control;
    const name = this.#name;
    const behavior = faultsStopped ? 'answers' : random.chance(0.5) ? commonBehavior : random.weighted(behaviorWeights);
    const attempt = `${shortId(turn.delivery)}/${turn.attempt}`;
    history.note(`runtime ${behavior}`, `${name}, in ${attempt}`);
    if (agents[name].respondTo === 'owner' && turn.origin.name !== ownerOf(name))
      history.changes.forbiddenActions.push(`${name} works for ${turn.origin.name}`);
    // Each text is unique, so that the log shows which attempt wrote it.
    const answerWith = (text: string): TurnEnd => ({
      type: 'text',
      text: `${text} (${attempt} ${history.trace.length})`,
    });

    await this.#pause(5, 150, signal);
    if (behavior === 'runs a tool') control.onProgress('make');
    if (behavior === 'runs a tool') await this.#pause(200, timers.toolTimeout + 500, signal);
    if (behavior === 'asks approval')
      await control.approve({ kind: 'command', command: 'make deploy', directory: '/app' });
    if (behavior === 'stalls') await this.#pause(DAY, DAY, signal);
    // This ignores the abort signal.
    if (behavior === 'answers late') return this.#pause(300, 3000).then(() => answerWith('Done at last'));
    if (signal.aborted) return { type: 'released' };

    switch (behavior) {
      case 'delegates': {
        const others = agentNames.filter((other) => other !== name);
        const asked = random.chance(0.3) ? others : [random.pick(others)];
        return answerWith(`${asked.map((other) => `@${other}`).join(' ')} please help`);
      }
      case 'says nothing':
        return { type: 'text', text: '' };
      case 'errs':
        throw new RuntimeFailure(random.pick(['other', 'other', 'session']), 'the model is overloaded');
      case 'crashes':
        this.#onDeath('exit code 1');
        throw new RuntimeFailure('death', 'exit code 1');
      case 'hits a quota':
        throw new RuntimeFailure('quota', 'usage limit reached');
      case 'needs a login':
        throw new RuntimeFailure('login', 'invalid API key');
      default:
        return answerWith('Done');
    }
  }

  #pause(min: number, max: number, signal?: AbortSignal) {
    return sleep(this.#clock, this.#world.random.between(min, max), signal);
  }
}
