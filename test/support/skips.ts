import type { Reporter, TestCase, TestModule } from 'vitest/node';

/** Lists the skipped tests with what they lack. With NO_SKIPS=1, which .ci/run sets, any skip fails the run. */
export default class Skips implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    const strict = process.env.NO_SKIPS === '1';
    const skipped = modules.flatMap((module) => [...module.children.allTests('skipped')]);
    const byHeading = new Map<string, TestCase[]>();
    for (const test of skipped) {
      const { lacks } = test.meta() as { lacks?: string };
      const heading = lacks ? `Skipped because this machine lacks ${lacks}` : 'Skipped';
      if (lacks || strict) byHeading.set(heading, [...(byHeading.get(heading) ?? []), test]);
    }
    for (const [heading, tests] of byHeading) {
      console.log(`${heading}:\n${tests.map((test) => `  ${test.fullName}\n`).join('')}`);
    }
    if (strict && skipped.length > 0) {
      console.error(`NO_SKIPS=1 allows no skipped test, and there are ${skipped.length}.`);
      process.exitCode = 1;
    }
  }
}
