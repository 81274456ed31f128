// Compresses the rows that every mention adds. They repeat a few ids, and most of the rest is the same in all of them.
import { deflateRawSync, inflateRawSync, type ZlibOptions } from 'node:zlib';
import type { RecordRow } from './schema.ts';

/** Text that each kind of row is likely to have. Stored rows point into these, so they must never change. */
const DICTIONARIES = {
  receipt:
    '"held","failed","acked","fyi","result","offered"\\"state\\":\\"answered\\",\\"reason\\":null,\\"attempt\\":1,' +
    '\\"revision\\":3,\\"state\\":\\"working\\",\\"reason\\":null,\\"attempt\\":1,\\"revision\\":2,' +
    '{"tags":[["h",""],["e",""],["p",""],["c",""],["delivery",""],["seq",""]],"content":"{\\"id\\":\\"\\",' +
    '\\"message\\":\\"\\",\\"to\\":\\"\\",\\"purpose\\":\\"ask\\",\\"state\\":\\"queued\\",\\"reason\\":null,' +
    '\\"attempt\\":0,\\"revision\\":1,\\"at\\":1,\\"notice\\":null,\\"answer\\":null}","sig":"',
  delivery:
    '"awaited":false,"recipientType":"person","state":"queued","reason":null,"detail":null,"revision":1,"attempt":0,' +
    '"state":"acked","reached":false,"behind":false,"answer":null,"consent":null,"expiresAt":null,"next":null,' +
    '{"about":null,"corrects":false,"handedOver":false,"message":"","channel":"","thread":"","task":"","seq":,' +
    '"from":"","within":null,"to":"","id":"","purpose":"ask","chain":{"id":"","origin":"","event":"","budget":""},' +
    '"cause":null,"session":{"channel":"","thread":""},"awaited":true,"recipientType":"hosted","state":"answered",' +
    '"reason":null,"detail":null,"revision":3,"attempt":1,"failures":0,"lostAttempts":0,"claim":null,"hold":null,' +
    '"reached":true,"behind":false,"answer":"","consent":null,"createdAt":1,"since":1,"stuckSince":null,' +
    '"retryAt":null,"expiresAt":1,"next":null,"noticed":null,"escalatedAt":null,"escalations":0}',
  task:
    '{"id":"","channel":"","request":"","by":"","agents":[""],"open":[],"owners":[],"reviewers":[],"hasFailed":false,' +
    '"revisions":0,"newestRevision":null,"costUsd":null,"createdAt":1,"updatedAt":1,"turnsWithoutCost":1,"lastAsk":""}',
  turn_usage: '{"id":"","agent":"","owner":"","person":"","task":"","at":1,"tokens":null,"costUsd":null}',
  last_answer: '{"id":"","agent":""}',
};

type PackedType = keyof typeof DICTIONARIES;

const isPacked = (table: string): table is PackedType => Object.hasOwn(DICTIONARIES, table);

/** Small buffers, since allocating zlib's usual ones takes longer than compressing a row. */
const optionsFor = (type: PackedType, known: string): ZlibOptions => ({
  dictionary: Buffer.from(DICTIONARIES[type] + known),
  windowBits: 12,
  memLevel: 4,
  chunkSize: 2048,
});

/** `known` is text that the row has in other columns, and that the result therefore only points to. */
export const pack = (type: PackedType, known: string, json: string): Uint8Array =>
  // A copy, or all of zlib's buffer would be sent to SQLite's thread.
  new Uint8Array(deflateRawSync(json, optionsFor(type, known)));

/** Damaged bytes come back as base64, which fails like any other text that is not a record, and can be kept. */
export function unpack(type: PackedType, known: string, bytes: Uint8Array): string {
  try {
    return inflateRawSync(bytes, optionsFor(type, known)).toString();
  } catch {
    return Buffer.from(bytes).toString('base64');
  }
}

/** A record's JSON as its table stores it. */
export const toBody = (table: string, id: string, json: string): RecordRow['body'] =>
  isPacked(table) ? pack(table, id, json) : json;

export const bodyText = (table: string, { id, body }: RecordRow): string =>
  typeof body === 'string' ? body : unpack(table as PackedType, id, body);
