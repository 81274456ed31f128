import { messageOf, WilcoError } from '../protocol/errors.ts';
import { Key } from '../protocol/keys.ts';
import { readText } from './files.ts';
import { expandPath } from './home.ts';

function read(path: string): string {
  try {
    return readText(path);
  } catch (error) {
    throw new WilcoError('user_error', `Cannot read the key file: ${messageOf(error)}.`);
  }
}

/**
 * An `nsec` is unmistakable, so it may appear among comments, in JSON or after `NAME=`. Hex digits could also be a
 * public key, so they must be the only thing in the file.
 */
export function readKeyFile(file: string): Key {
  const path = expandPath(file);
  const text = read(path);
  const [nsec, other] = new Set(text.toLowerCase().match(/\bnsec1[a-z0-9]+/g));
  if (other) throw new WilcoError('key_error', `${path} holds more than one secret key. Give a file with only one.`);
  return Key.parse(nsec ?? text, `The content of ${path}`);
}
