import { realpathSync } from 'node:fs';

/** The command that runs this same installation of Wilco, regardless of PATH. */
export const bin: [string, string] = [process.execPath, realpathSync(process.argv[1] as string)];
