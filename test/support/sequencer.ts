import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Short files that take long. */
const SLOW = /\/test\/(runtimes\/|package\/|docs\/(readme|commands))/;

/** Vitest takes a large file for a slow one, which would leave these to the end, with the other workers idle. */
export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
