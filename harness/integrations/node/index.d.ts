/// <reference lib="esnext.disposable" />

/** `await using` releases it at the end of the block. */
export interface Database extends AsyncDisposable {
  name: string;
  url: string;
  host: string;
  port: number;
  user: string;
  password: string;
  /** Goes back to the fixtures, or to a saved state. With the gateway, connections stay open. */
  reset(state?: string): Promise<void>;
  /** Saves what is committed, under a name that is valid in the whole server. */
  save(state: string): Promise<void>;
  /** Ends its connections and gives it back. It may be called again. */
  release(): Promise<void>;
}

export interface Origin {
  /** One of `databases:` in mayfly.yaml, in place of the main one. */
  database?: string;
  /** A saved state, in place of the fixtures. */
  from?: string;
}

/**
 * Finds the project's server, or starts one that ends with this process, and sets DATABASE_URL and
 * the other variables. Everything else here calls it.
 */
export function start(): Promise<void>;

/** A database equal to the fixtures. It is given back even if the process dies. */
export function freshDatabase(origin?: Origin): Promise<Database>;

/** Runs `body` with a fresh database, and gives that back however `body` ends. */
export function withDatabase<T>(body: (database: Database) => T | Promise<T>, origin?: Origin): Promise<T>;

/**
 * Puts the database of DATABASE_URL back to the fixtures, or into a saved state. It can be passed to
 * a hook as it is: `beforeEach(reset)`.
 */
export function reset(state?: string): Promise<void>;
export function reset(context: object): Promise<void>;

/** Saves what is committed in the database of DATABASE_URL. */
export function save(state: string): Promise<void>;
