/* Reading a plain table or view costs more than most methods. The calls of a sweep, and those that
 * one call makes, therefore share the last that were read. */
#pragma once

typedef struct SharedTable SharedTable;

/* Start one as zeros. It must not outlive the statement or call that holds the database still. */
typedef struct {
    SharedTable *transfers, *balances;
    unsigned columns; /* WITH_ flags that later calls are known to need */
} TableCache;

void table_cache_clear(TableCache *cache);
/* `to` must be empty, as `from` is afterwards. */
static inline void table_cache_move(TableCache *to, TableCache *from) {
    *to = *from;
    *from = (TableCache){0};
}
