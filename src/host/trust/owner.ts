// The running host's view of its owner. `wilco hosts confirm` changes the file from another process, so it is not cached.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Home } from '../../home/home.ts';
import {
  type OwnerKeys,
  ownerKeysIn,
  type Pairing,
  pairingPath,
  readPairing,
  savePairing,
  unconfirmedKeyIn,
} from '../../home/pairing.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { KeyHistory } from '../../protocol/key-history.ts';
import { followHistory } from './owner-history.ts';

export class Owner {
  readonly #home: Home;
  readonly #log: Logger;
  #lastFollowed: { history: KeyHistory; pairing: Pairing } | undefined;
  #lastLogged: { obeyed: string; unconfirmed?: string };

  constructor(home: Home, log: Logger) {
    this.#home = home;
    this.#log = log;
    this.#lastLogged = { obeyed: this.pairing().owner };
  }

  pairing(): Pairing {
    const pairing = readPairing(this.#home);
    if (pairing) return pairing;
    throw new WilcoError('not_found', `${pairingPath(this.#home)} is missing. Restore it from a backup.`);
  }

  keys(): OwnerKeys {
    return ownerKeysIn(this.pairing());
  }

  follow(history: KeyHistory): void {
    const before = this.pairing();
    // The relay repeats the history whenever anything in its directory changes.
    if (isDeepStrictEqual(this.#lastFollowed, { history, pairing: before })) return;
    const pairing = followHistory(before, history);
    if (!isDeepStrictEqual(pairing, before)) savePairing(this.#home, pairing);
    this.#lastFollowed = { history, pairing };
    this.#logChanges(pairing);
  }

  #logChanges(pairing: Pairing): void {
    const [obeyed, unconfirmed] = [pairing.owner, unconfirmedKeyIn(pairing)];
    if (obeyed !== this.#lastLogged.obeyed) this.#log.info({ key: obeyed }, "The host now obeys its owner's new key.");
    if (unconfirmed && unconfirmed !== this.#lastLogged.unconfirmed)
      this.#log.warn(
        { key: unconfirmed },
        'The relay says that the owner has a new key, and no signed change leads to it. ' +
          'The host takes nothing from that key until you run `wilco hosts confirm` on this machine.',
      );
    this.#lastLogged = { obeyed, unconfirmed };
  }
}
