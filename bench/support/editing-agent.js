// A runtime that runs the shell line between `RUN` and `END` in its request, and answers with the time at which that ended.
import { execSync } from 'node:child_process';
import { serveAcp } from '../../drill/acp.js';

serveAcp((prompt, _signal, cwd) => {
  execSync([...prompt.matchAll(/RUN (.*) END/g)].at(-1)[1], { cwd, stdio: 'ignore' });
  return String(Date.now());
});
