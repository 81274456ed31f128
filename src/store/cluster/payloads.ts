// A NOTIFY carries under 8000 bytes, so a longer text goes in pieces. Those of one transaction arrive together, in order.

const PIECE = 7900;

/** Each piece says how many more follow, which also keeps PostgreSQL from folding equal ones into one. */
export function toPieces(sender: string, text: string): string[] {
  const encoded = Buffer.from(text).toString('base64');
  const count = Math.ceil(encoded.length / PIECE);
  return Array.from(
    { length: count },
    (_, index) => `${sender} ${count - index - 1} ${encoded.slice(index * PIECE, (index + 1) * PIECE)}`,
  );
}

export class Assembler {
  #pieces: string[] = [];

  /** Gives the text with its last piece. */
  add(piece: string): { sender: string; text: string } | undefined {
    const [sender = '', toCome, encoded = ''] = piece.split(' ');
    this.#pieces.push(encoded);
    if (toCome !== '0') return undefined;
    return { sender, text: Buffer.from(this.#pieces.splice(0).join(''), 'base64').toString() };
  }

  /** For when the rest will never come. */
  drop(): void {
    this.#pieces = [];
  }
}
