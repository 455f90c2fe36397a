/* chainconc: concentration measures for token ledgers, as a SQLite extension. */
#ifndef CHAINCONC_H
#define CHAINCONC_H

#include <sqlite3.h>

#define CHAINCONC_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Registers every function, table and collation on `db`. SQLite calls this on `.load`. */
__attribute__((visibility("default"))) int sqlite3_chainconc_init(sqlite3 *db, char **error,
                                                                  const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
