// A node's connections to PostgreSQL, with timeouts so that none can hang for long.
import { Socket } from 'node:net';
import pg from 'pg';
import { formatSpan, MINUTE, SECOND } from '../../protocol/time.ts';

/** Each shows as `wilco-<role>` in `pg_stat_activity`. */
type Role = 'writer' | 'reader' | 'cluster' | 'listen';

/** `pg` lets a URL's parameters override its config, so the two parameters that Wilco sets are removed from the URL. */
function splitUrl(url: string): { connectionString: string; options: string[] } {
  return {
    connectionString: url.replace(/(?<=[?&])(application_name|options)=[^&]*&?/g, ''),
    options: new URLSearchParams(/\?.*/.exec(url)?.[0]).getAll('options'),
  };
}

export class Pools {
  /** The ids of the PostgreSQL processes that serve this node's writer. */
  readonly writerPids = new Set<number>();
  readonly #url: string;
  readonly #onError: (error: Error) => void;
  readonly #sockets = new Set<Socket>();
  #queryTimeoutMs: number;

  constructor(url: string, onError: (error: Error) => void, queryTimeoutMs = MINUTE) {
    this.#queryTimeoutMs = queryTimeoutMs;
    this.#url = url;
    this.#onError = onError;
  }

  open(role: Role, max: number): pg.Pool {
    const pool = new pg.Pool({ ...this.#config(role), max, pipeline: true });
    // Without these listeners a dropped connection would end the process. Its queries fail by themselves. The pool's
    // error is not logged, because it repeats the client's error and has the entire client attached.
    pool.on('error', () => undefined);
    pool.on('connect', (client) => {
      client.on('error', this.#onError);
      const { connection, processID } = client as pg.PoolClient & Pick<pg.Client, 'connection'> & { processID: number };
      // With pg's own `query_timeout` the connection would go back into the pool, still waiting.
      connection.stream.on('timeout', () =>
        connection.stream.destroy(new Error(`PostgreSQL gave no answer in ${formatSpan(this.#queryTimeoutMs)}`)),
      );
      if (role !== 'writer') return;
      this.writerPids.add(processID);
      client.once('end', () => this.writerPids.delete(processID));
    });
    pool.on('acquire', (client) => socketOf(client).setTimeout(this.#queryTimeoutMs));
    pool.on('release', (_, client) => socketOf(client).setTimeout(0));
    return pool;
  }

  single(role: Role): pg.Client {
    return new pg.Client(this.#config(role));
  }

  /** The connections that `work` takes wait for each answer as long as it takes. */
  async withoutTimeout<Result>(work: () => Promise<Result>): Promise<Result> {
    const usualMs = this.#queryTimeoutMs;
    this.#queryTimeoutMs = 0;
    try {
      return await work();
    } finally {
      this.#queryTimeoutMs = usualMs;
    }
  }

  /** Drops every connection, which fails all waiting queries. The pools then open new connections. */
  dropConnections(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  #config(role: Role): pg.ClientConfig {
    // Sequence numbers and times fit in a double.
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    const settings = [
      // Set explicitly, since an OK must follow the flush whatever the server's default is.
      `synchronous_commit=${role === 'cluster' ? 'off' : 'on'}`,
      // A transaction that waited for the log's lock must see the previous commit. A stricter level would fail.
      'default_transaction_isolation=read\\ committed',
      // Ends a frozen node's transaction when no other node is there to end it sooner.
      ...(role === 'writer' ? ['idle_in_transaction_session_timeout=30s'] : []),
      // The writer finds rows only by key. A plan made while a table was small would keep scanning the full table.
      ...(role === 'writer' ? ['enable_seqscan=off', 'jit=off'] : []),
    ];
    const { connectionString, options } = splitUrl(this.#url);
    return {
      connectionString,
      application_name: `wilco-${role}`,
      // If a setting is given twice, the later value wins.
      options: [...options, ...settings.map((setting) => `-c ${setting}`)].join(' '),
      types,
      connectionTimeoutMillis: 10 * SECOND,
      stream: () => {
        const socket = new Socket();
        this.#sockets.add(socket);
        return socket.once('close', () => this.#sockets.delete(socket));
      },
    };
  }
}

export const socketOf = (client: pg.ClientBase): Socket => (client as pg.Client).connection.stream as Socket;
