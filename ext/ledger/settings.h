/* The arguments of CREATE VIRTUAL TABLE. */
#pragma once

#include "base/sql.h"

typedef struct {
    int decimals;
    const char *token;        /* normalised, or NULL */
    const char *labels;       /* the label table, in the ledger's schema unless it names one */
    const char *total_supply; /* decimal text in tokens, or NULL */
} LedgerSettings;

/* Reads `key=value` words, as SQLite passes them to a module. */
bool settings_parse(Context *cx, int count, const char *const *words, LedgerSettings *settings);
