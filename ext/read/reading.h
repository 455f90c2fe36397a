/* What is known about a file before its rows are converted, shared by the files that do so. */
#pragma once

#include "base/key_table.h"
#include "read/dates.h"
#include "read/reader.h"
#include "read/record_file.h"

typedef struct {
    Key key; /* empty for none */
    const char *text;
    uint8_t bytes[KEY_BUFFER_SIZE];
} GivenKey;

typedef struct {
    const ReadOptions *options;
    RecordFile file;
    const Layout *layout;
    GivenKey from_constant, to_constant, chosen_token, ledger_token;
    GivenKey named_token; /* in the name of an explorer's file */
    Cell named_tag;       /* likewise */

    /* From the survey. */
    Units units;
    NumberStyle numbers;
    DateStyle dates;
    GivenKey token;    /* that of the first row taken */
    const char *chain; /* likewise, if an import's file says */
    KeyTable reverted; /* calls that failed, and so undid those under them */
    const char *units_note;
} Reading;

/* A record that is to be taken. */
typedef struct {
    Cell from, to, value;
    bool is_mint, is_burn;
    bool may_not_be_wrapping; /* has the signature of WETH's events, but another contract's */
    Key token;                /* its address, or whatever else names it */
    bool has_unit;
    int unit_shift; /* -1 unless the cell is in wei or gwei */
} Screened;

/* screen.c: decides whether the record is a transfer, or a balance, of the wanted token. */
Skip screen_record(const Reading *reading, const Record *record, Screened *row);
/* Whether rows that lack a token are of the same one as those that name it. */
bool tokens_agree(const Reading *reading, Key token, Key other);
/* Remembers the record if it is a call that failed. */
bool note_reverted_call(Reading *reading, const Record *record);

/* survey.c: settles units, number and date styles and the token, reading as far as that takes. */
bool survey_file(Reading *reading);

/* convert.c: fills the batch from its block. */
void convert_block(const Reading *reading, Batch *batch);
/* Fails the block because rows follow the footer at `line`. */
bool refuse_footer(const TextBlock *block, int64_t line);

/* For messages. */
const char *token_words(Context *cx, Key token);
