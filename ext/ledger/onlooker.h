/* Takes rows from the cursor of another statement as they are stored, so that SQLite need not spell
 * them as text. It is a part of cursor.c. */
#pragma once

#include "base/sql.h"
#include "base/transfer.h"

typedef struct {
    sqlite3_vtab *table; /* a statement in the context keeps it alive */
    unsigned fields;
    uint64_t cursor;
} Onlooker;

/* For these FIELD_BITs. False without an error if the table is not a ledger. */
bool onlooker_open(Context *cx, sqlite3 *db, const char *schema, const char *name, unsigned fields,
                   Onlooker *onlooker);
/* Follows the next cursor that is opened on the ledger. */
void onlooker_follow(Onlooker *onlooker);
/* False unless that cursor is on a row, and no other has been opened since. The keys last until it
 * moves. The row has neither hash nor rounding; other fields that were not asked for are left as
 * they are. */
bool onlooker_row(const Onlooker *onlooker, Transfer *row);
