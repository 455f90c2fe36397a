/* Works out the record of a file that is being imported, from its rows as they pass. */
#pragma once

#include "base/key_table.h"
#include "ledger/import_log.h"
#include "ledger/newest_first.h"

typedef struct {
    ImportRecord record;
    RowTrend trend;
    KeyTable first_ends; /* the first row's addresses, each a candidate for being in every row */
    bool ruled_out[2];
} FileSurvey;

/* What only the reader knows about a file. */
typedef struct {
    uint64_t hash;     /* of its bytes */
    const char *token; /* the one whose rows were taken, normalised, if the file says */
    bool at_row_cap;   /* it has exactly as many rows as its explorer will export */
    /* What the user says of it. */
    const char *part_of; /* the name of a whole whose parts leave nothing out between them */
    bool is_sample;      /* it has only some wallets' transfers */
} FileFacts;

void file_survey_start(FileSurvey *survey, Context *cx, const char *file);
/* For transfers; there must be at least one. */
void file_survey_add(FileSurvey *survey, const Transfer *rows, size_t count);
void file_survey_finish(FileSurvey *survey, const FileFacts *facts);
