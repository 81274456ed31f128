import { realpathSync } from 'node:fs';

/** The command that runs this very program, whatever PATH holds. */
export const bin: [string, string] = [process.execPath, realpathSync(process.argv[1] as string)];
