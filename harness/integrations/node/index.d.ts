export interface Database {
  name: string;
  url: string;
  host: string;
  port: number;
  user: string;
  password: string;
  /** Ends its connections and gives it back. It may be called again. */
  release(): Promise<void>;
}

/** A database equal to the fixtures. It is given back even if the process dies. */
export function freshDatabase(): Promise<Database>;

/** Runs `body` with a fresh database, and gives that back however `body` ends. */
export function withDatabase<T>(body: (database: Database) => T | Promise<T>): Promise<T>;
