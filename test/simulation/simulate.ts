// One run: a few seconds of work with faults, and then no faults until all work has finished.
import './platform/install.ts';
import { SECOND } from '../../src/protocol/time.ts';
import { invariants, unfinished } from './invariants.ts';
import { onPlatform } from './platform/install.ts';
import { StepChanges } from './world/history.ts';
import { createWorkspaceImage } from './world/initial-workspace.ts';
import { World } from './world/world.ts';

const FAULT_PERIOD_MS = 3 * SECOND;
/** Longer than any pause before a retry, and far shorter than an ask takes to expire. */
const MAX_RECOVERY_MS = 20 * SECOND;
/** This many steps without the clock moving means an endless loop. */
const MAX_STEPS_PER_INSTANT = 10_000;

let image: Buffer | undefined;

function plan({ timeline: { driver }, random, network, relay, hosts, people, faults }: World) {
  const scheduleAtRandom = (times: number, act: () => void) => {
    for (let left = times; left > 0; left--) driver.after(random.between(100, FAULT_PERIOD_MS - 500), act);
  };
  // Runs differ in kind, since some bugs need a reliable network and others a very bad one.
  network.faultRate = random.pick([0, 0.02, 0.05, 0.12]);
  network.hintLoss = random.pick([0, 0.3, 1]);
  relay.start();
  for (const host of hosts) driver.after(50, () => host.start());
  driver.after(50, () => people.follow());
  scheduleAtRandom(random.between(1, 4), () => people.mention());
  scheduleAtRandom(random.between(0, 7), () => people.actAtRandom());
  scheduleAtRandom(random.between(1, 4), () => faults.inject());
}

/** Hints stay lost, since nothing may depend on them. */
function stopFaults(world: World) {
  world.faultsStopped = true;
  world.network.faultRate = 0;
  world.history.note('calm');
}

function findViolation(world: World) {
  for (const [name, check] of Object.entries(invariants))
    for (const violation of check(world)) return `${name}: ${violation}`;
  return undefined;
}

async function play(world: World, afterStep?: (world: World) => void) {
  const { timeline, history, people } = world;
  let waiting = ['the faults have not stopped'];
  const poll = () => {
    waiting = [...unfinished(world)];
    people.liftHolds();
    timeline.driver.after(100, poll);
  };
  world.disk.watch();
  plan(world);
  timeline.driver.after(FAULT_PERIOD_MS, () => stopFaults(world));
  timeline.driver.after(FAULT_PERIOD_MS, poll);
  for (let steps = 0; waiting.length > 0; steps++) {
    const before = timeline.now;
    history.changes = new StepChanges();
    await world.step();
    history.catchUp();
    afterStep?.(world);
    const violation = findViolation(world);
    if (violation) return violation;
    if (timeline.now > before) steps = 0;
    if (timeline.elapsed > FAULT_PERIOD_MS + MAX_RECOVERY_MS || steps > MAX_STEPS_PER_INSTANT)
      return `Every delivery reaches an outcome: ${waiting.join('; ')}`;
  }
  return undefined;
}

/** Returns the run's history and its first violation, if any. `afterStep` is for breaking the world on purpose. */
export async function simulate(seed: number, afterStep?: (world: World) => void) {
  image ??= await createWorkspaceImage();
  const world = new World(seed, image);
  const { history, disk } = world;
  const uncaught = (error: Error) => history.changes.errors.push(`nothing caught ${error.stack}`);
  process.on('unhandledRejection', uncaught);
  try {
    return { history, violation: await onPlatform(world, () => play(world, afterStep)) };
  } catch (error) {
    return { history, violation: `No swallowed error: nothing caught ${error.stack}` };
  } finally {
    process.off('unhandledRejection', uncaught);
    disk.database.close();
  }
}
