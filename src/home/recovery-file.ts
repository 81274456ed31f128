import { messageOf, WilcoError } from '../protocol/errors.ts';
import type { Key } from '../protocol/keys.ts';
import { parseRecoveryCode } from '../protocol/recovery-code.ts';
import { readText } from './files.ts';
import { expandPath } from './home.ts';

function read(file: string): string {
  try {
    return readText(expandPath(file));
  } catch (error) {
    // The system's error would repeat the code.
    const problem = /^WILCO(-\w{4}){3}/i.test(file)
      ? '--recovery-file takes a file, not the code itself. To type the code, write `--recovery-file -`'
      : `Cannot read the recovery file: ${messageOf(error)}`;
    throw new WilcoError('user_error', `${problem}.`);
  }
}

export const readRecoveryFile = (file: string): Key => parseRecoveryCode(read(file), expandPath(file));
