/* Reads a plain table or view into staged chunks, so that every method sees only chunks. */
#pragma once

#include "base/key_table.h"
#include "ledger/chunk.h"
#include "source/relation.h"

typedef struct {
    Relation relation;
    bool of_balances; /* it has `address` and `balance` in place of transfers */
    unsigned columns; /* WITH_ flags */
    bool has_ledger;
    /* The ledger's. Without one, values are scaled by at least so many, and by more if that keeps
     * more of their digits. */
    int decimals;
} TableRequest;

typedef struct {
    KeyTable addresses;
    ChunkList chunks; /* their ids are positions in `addresses` */
    int decimals;
    bool has_values;
    bool hides_decimals; /* no ledger is lent, but its value is known to be in base units */
} TableRows;

bool table_read(Context *cx, const TableRequest *request, TableRows *rows);
