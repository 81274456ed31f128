// One run: some seconds of work among faults, and then calm until all has come to rest.
import './platform/install.ts';
import { SECOND } from '../../src/protocol/time.ts';
import { invariants, unfinished } from './invariants.ts';
import { onPlatform } from './platform/install.ts';
import { found } from './world/founding.ts';
import { News } from './world/history.ts';
import { World } from './world/world.ts';

const STORM = 3 * SECOND;
/** Longer than any pause before a new try, and far shorter than an ask takes to expire. */
const PATIENCE = 20 * SECOND;
/** So many steps without the clock moving are a loop. */
const MOST_STEPS_AT_ONCE = 10_000;

let image: Buffer | undefined;

function plan({ timeline: { fate }, dice, network, relay, hosts, people, faults }: World) {
  const scatter = (times: number, act: () => void) => {
    for (let left = times; left > 0; left--) fate.after(dice.between(100, STORM - 500), act);
  };
  // Runs differ in kind, since some bugs need a quiet network and others a hopeless one.
  network.trouble = dice.pick([0, 0.02, 0.05, 0.12]);
  network.hintLoss = dice.pick([0, 0.3, 1]);
  relay.start();
  for (const host of hosts) fate.after(50, () => host.start());
  fate.after(50, () => people.follow());
  scatter(dice.between(1, 4), () => people.mention());
  scatter(dice.between(0, 7), () => people.meddle());
  scatter(dice.between(1, 4), () => faults.strike());
}

/** Hints stay lost, since nothing may depend on them. */
function calm(world: World) {
  world.isCalm = true;
  world.network.trouble = 0;
  world.history.note('calm');
}

function firstBreach(world: World) {
  for (const [name, check] of Object.entries(invariants))
    for (const breach of check(world)) return `${name}: ${breach}`;
  return undefined;
}

async function play(world: World, afterStep?: (world: World) => void) {
  const { timeline, history, people } = world;
  let waiting = ['the faults have not stopped'];
  const look = () => {
    waiting = [...unfinished(world)];
    people.mend();
    timeline.fate.after(100, look);
  };
  world.disk.watch();
  plan(world);
  timeline.fate.after(STORM, () => calm(world));
  timeline.fate.after(STORM, look);
  for (let steps = 0; waiting.length > 0; steps++) {
    const before = timeline.now;
    history.news = new News();
    await world.step();
    history.catchUp();
    afterStep?.(world);
    const breach = firstBreach(world);
    if (breach) return breach;
    if (timeline.now > before) steps = 0;
    if (timeline.elapsed > STORM + PATIENCE || steps > MOST_STEPS_AT_ONCE)
      return `Every delivery reaches an outcome: ${waiting.join('; ')}`;
  }
  return undefined;
}

/** Gives the run's history, and the first breach if there was one. `afterStep` is for breaking the world on purpose. */
export async function simulate(seed: number, afterStep?: (world: World) => void) {
  image ??= await found();
  const world = new World(seed, image);
  const { history, disk } = world;
  const uncaught = (error: Error) => history.news.errors.push(`nothing caught ${error.stack}`);
  process.on('unhandledRejection', uncaught);
  try {
    return { history, breach: await onPlatform(world, () => play(world, afterStep)) };
  } catch (error) {
    return { history, breach: `No swallowed error: nothing caught ${error.stack}` };
  } finally {
    process.off('unhandledRejection', uncaught);
    disk.database.close();
  }
}
