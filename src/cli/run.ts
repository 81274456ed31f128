import { fail } from './failure.ts';
import { runProgram } from './program.ts';

export function run(args: string[]): Promise<void> {
  // `wilco read | head` closes the pipe early, which is the reader's right.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') fail(error);
    process.exit();
  });
  return runProgram(args).catch(fail);
}
