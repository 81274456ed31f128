import { reportFailure } from './failure.ts';
import { runProgram } from './program.ts';

// `wilco read | head` closes the pipe early, which is not an error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') reportFailure(error);
  process.exit();
});

runProgram(process.argv.slice(2)).catch(reportFailure);
