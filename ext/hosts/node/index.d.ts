/** Adds chainconc to a connection, such as a better-sqlite3 Database. */
export function load(connection: { loadExtension(path: string): unknown }): void;

/** The library, for hosts that load it themselves. */
export function loadablePath(): string;
