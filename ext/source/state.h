/* What the parts of the source layer share. */
#pragma once

#include "ledger/dictionary.h"
#include "ledger/snapshots.h"
#include "source/relation.h"
#include "source/source.h"
#include "source/table_cache.h"

struct SourceState {
    Relation relation;
    unsigned columns; /* those asked for when it was opened */
    Dictionary *dictionary;
    ChunkList chunks; /* the transfers; a table's or view's are all staged */

    Store *store; /* of the source itself or the ledger lent to it, or NULL */
    ChunkList ledger_chunks;
    const Snapshot *snapshots;
    ChunkList *snapshot_chunks;
    size_t snapshot_count;

    bool hides_decimals;    /* see TableRows */
    SharedTable *tables[2]; /* of transfers and balances, or NULL */
    bool net_balances;
    const char *balance_table; /* or NULL */
    ChunkList balance_chunks;
};

/* source_scan over other chunks, such as a snapshot's. */
bool scan_chunks(Source *source, const ChunkList *chunks, const Selection *selection,
                 unsigned columns, void (*visit)(void *arg, const Transfers *batch), void *arg);
uint64_t chunks_fingerprint(const ChunkList *chunks);
double chunks_volume(const ChunkList *chunks);

/* Stages the rows of the source, unless it is a ledger, and of `balances`, unless that is NULL.
 * Without a ledger, sets the source's decimals to as many as the values need. */
bool tables_read(Source *source, TableCache *cache, const Relation *balances);
