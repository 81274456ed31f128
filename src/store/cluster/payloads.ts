// A NOTIFY payload must be under 8000 bytes, so a longer text is split. The pieces of one transaction arrive together,
// in order.

const MAX_PIECE_LENGTH = 7900;

/** Each piece says how many more follow, which also stops PostgreSQL from merging identical pieces. */
export function toPieces(sender: string, text: string): string[] {
  const encoded = Buffer.from(text).toString('base64');
  const count = Math.ceil(encoded.length / MAX_PIECE_LENGTH);
  return Array.from(
    { length: count },
    (_, index) =>
      `${sender} ${count - index - 1} ${encoded.slice(index * MAX_PIECE_LENGTH, (index + 1) * MAX_PIECE_LENGTH)}`,
  );
}

export class PayloadAssembler {
  #pieces: string[] = [];

  /** Returns the full text when its last piece arrives. */
  add(piece: string): { sender: string; text: string } | undefined {
    const [sender = '', remaining, encoded = ''] = piece.split(' ');
    this.#pieces.push(encoded);
    if (remaining !== '0') return undefined;
    return { sender, text: Buffer.from(this.#pieces.splice(0).join(''), 'base64').toString() };
  }

  /** Discards a partial text whose remaining pieces will never arrive. */
  drop(): void {
    this.#pieces = [];
  }
}
