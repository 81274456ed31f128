import { WilcoError } from '../../src/protocol/errors.ts';

/** One parser, with enough of its grammar to generate texts that get past its first check. */
export interface Target {
  name: string;
  /** The longest text that can reach it. */
  limit: number;
  /** Valid texts. */
  samples: string[];
  /** The tokens of its grammar. */
  pieces: string[];
  /** Throws if the parser crashes or breaks a promise. */
  check(text: string): void;
}

/** Undefined if the parser refuses the text, which is not a crash. */
export function unlessRefused<Result>(parse: () => Result): Result | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof WilcoError) return undefined;
    throw error;
  }
}

/** Pieces that have no space in them, written with spaces between. */
export const words = (list: string): string[] => list.trim().split(/\s+/);
