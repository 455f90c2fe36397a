/* What the static library adds to the objects of the shared one. Those call SQLite through a table
 * of routines, which a host built with SQLITE_OMIT_LOAD_EXTENSION does not have, so here is one. */
#define SQLITE_CORE
#include <sqlite3ext.h>

#include "chainconc.h"

#include <stddef.h>

/* These exist only with SQLITE_ENABLE_COLUMN_METADATA, and only make some views faster. */
#pragma weak sqlite3_column_database_name
#pragma weak sqlite3_column_origin_name
#pragma weak sqlite3_column_table_name

const sqlite3_api_routines LINKED_ROUTINES = {
#include "routines.h" /* made by routines.sh */
};

int chainconc_register(sqlite3 *db) {
    return sqlite3_chainconc_init(db, NULL, NULL);
}
