/* A file of records in any syntax, cut into blocks that can be scanned in parallel. */
#pragma once

#include "read/csv.h"
#include "read/input.h"
#include "read/json.h"
#include "read/options.h"

typedef enum { SYNTAX_CSV, SYNTAX_JSON_LINES, SYNTAX_JSON } Syntax;

typedef struct {
    Context *cx;
    const char *name;
    Input *input;
    Syntax syntax;
    Dialect dialect;
    JsonShape shape;
    Mapping mapping;
    size_t first_offset; /* of the first record */
    int64_t first_line;

    Text carry; /* read, but not yet in a block */
    int64_t line;
    bool ended;
} RecordFile;

/* Works out the syntax and the columns; those that the subject needs are there. */
bool record_file_open(Context *cx, Location location, const ReadOptions *options, RecordFile *file);
/* Goes to the first record, as must be done before the first block. See input_rewind. */
bool record_file_rewind(RecordFile *file, bool final);
/* An empty block for this file, freed with `cx`. */
bool record_file_new_block(Context *cx, const RecordFile *file, TextBlock *block);
/* False at the end or if the file cannot be read. A fault in the text fails only the block. */
bool record_file_next(RecordFile *file, TextBlock *block);
/* May run on any thread. False if the visitor stopped it or the block has failed. */
bool record_file_scan(const RecordFile *file, const TextBlock *block, RecordVisitor *visit,
                      void *arg);
/* Makes the block's error, if any, the file's. True if there is none. */
bool record_file_check(const RecordFile *file, const TextBlock *block);
/* For messages: the field's column by name or position. */
const char *record_file_column(Context *cx, const RecordFile *file, Field field);
