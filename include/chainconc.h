/* chainconc: concentration measures for token ledgers, as a SQLite extension.
 *
 * To build it into a program: cc app.c $(pkg-config --cflags --libs chainconc) */
#ifndef CHAINCONC_H
#define CHAINCONC_H

#include <sqlite3.h>

#define CHAINCONC_VERSION "0.1.0"

#define CHAINCONC_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Registers every function, table and collation on `db`, and returns a SQLite result code. A second
 * call does nothing. Only libchainconc.a has this: the shared library is for `.load`. */
CHAINCONC_API int chainconc_register(sqlite3 *db);

/* The same as an entry point, which SQLite calls on `.load` or after sqlite3_auto_extension(). */
CHAINCONC_API int sqlite3_chainconc_init(sqlite3 *db, char **error,
                                         const sqlite3_api_routines *api);

/* An entry point for hosts that run other people's SQL. It leaves out every function that reads or
 * writes a file, and the settings, so there is no progress handler either. On one connection, the
 * first entry point to be called decides. */
CHAINCONC_API int chainconc_analysis_init(sqlite3 *db, char **error,
                                          const sqlite3_api_routines *api);

/* The CHAINCONC_VERSION with which the library was built. */
CHAINCONC_API const char *chainconc_version(void);

/* Hears how far a long `task` has come, from 0 to 1, and a NULL `task` when the work ends or fails.
 * It runs often, on the thread that steps the statement. It may call sqlite3_interrupt(), and must
 * not use the connection otherwise. */
typedef void chainconc_progress(void *arg, const char *task, double fraction);

/* Sends the progress of calls on `db` to `handler` instead of the terminal; NULL turns progress
 * off. Returns a SQLite result code, which is an error unless chainconc is registered on `db`. */
CHAINCONC_API int chainconc_progress_handler(sqlite3 *db, chainconc_progress *handler, void *arg);

#ifdef __cplusplus
}
#endif

#endif
