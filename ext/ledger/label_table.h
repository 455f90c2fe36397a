/* The ordinary table that holds labels. */
#pragma once

#include "base/sql.h"

#define DEFAULT_LABEL_TABLE "address_labels"

/* Where a ledger's setting `labels` points: `schema` and `name` come in as the ledger's schema and
 * that setting. */
bool label_table_locate(Context *cx, const char **schema, const char **name);
/* Creates it unless it exists. `origin` is the file that a row came from, and NULL once the user
 * has written or edited it. `tags` are joined by commas. */
bool label_table_create(Context *cx, sqlite3 *db, const char *schema, const char *name);
/* Makes the rows that hold for one ledger follow it to its new name. */
bool label_table_rename_ledger(Context *cx, sqlite3 *db, const char *schema, const char *name,
                               const char *from, const char *to);
