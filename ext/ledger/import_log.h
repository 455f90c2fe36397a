/* The record of each imported file, and what it says about the history's completeness. */
#pragma once

#include "base/key.h"
#include "base/span.h"
#include "ledger/store.h"

enum { IMPORT_IS_SNAPSHOT = 1, IMPORT_AT_ROW_CAP = 2, IMPORT_IN_PARTS = 4, IMPORT_IS_SAMPLE = 8 };
enum { FILE_NAME_SIZE = 256 };
/* In fewer rows, one address in all of them says nothing. */
enum { FEWEST_WALLET_ROWS = 3 };

typedef struct {
    uint64_t hash, flags;
    int64_t rows, added;
    Span time, block;
    char name[FILE_NAME_SIZE];    /* its end, if it is longer */
    char token[KEY_BUFFER_SIZE];  /* empty if the file does not say */
    char wallet[KEY_BUFFER_SIZE]; /* an address that is in every row, or empty */
} ImportRecord;

/* All of them, in order: the state says how many. */
ImportRecord *import_log_read(Store *store);
/* A part joins the record of the earlier parts with its name. The caller saves the state. */
bool import_log_add(Store *store, const ImportRecord *record);
/* Without its directory, for notes. */
const char *import_short_name(const ImportRecord *record);
/* The ledger's own token, else that of earlier imports, else NULL. */
const char *import_log_token(Store *store);
/* Notes on row caps that no other file continues, gaps between files, and a history made of
 * single wallets' exports; or NULL. */
const char *import_log_note(Store *store);
