import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** The folders whose files take minutes, and then the other slow files. */
const FIRST = [/\/test\/(package|runtimes|docs)\/.*\.slow\.test\.ts$/, /\.slow\.test\.ts$/];

/** Vitest assumes that the largest files are the slowest, which would leave some slow files to the end, with other workers idle. */
export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId, project }: TestSpecification) => {
      // Vitest ends a shared process when the next file is an isolated one, so those must not come in between.
      if (project.config.isolate) return -1;
      const at = FIRST.findIndex((pattern) => pattern.test(moduleId));
      return at === -1 ? FIRST.length : at;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
