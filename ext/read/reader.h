/* From a file to rows. */
#pragma once

#include "base/transfer.h"
#include "read/input.h"
#include "read/options.h"
#include "read/record.h"

typedef struct Reader Reader;

typedef enum {
    SKIP_NONE,
    SKIP_FAILED,
    SKIP_REMOVED,
    SKIP_NFT,
    SKIP_OTHER_EVENT,
    SKIP_NO_TRANSFER, /* a delegate or static call */
    SKIP_NO_RECIPIENT,
    SKIP_OTHER_TOKEN,
    SKIP_FILTERED,
    SKIP_FOOTER,
    SKIP_COUNT
} Skip;

extern const char *const SKIP_NAMES[SKIP_COUNT];

typedef struct {
    int64_t rows[SKIP_COUNT]; /* those taken are rows[SKIP_NONE] */
    int64_t rounded;
} RowCounts;

/* What a look at a file shows beside each Transfer. */
typedef struct {
    Key token;
    int scale;      /* the value is in units of 10^-scale tokens; -1 if that is unknown */
    bool is_scaled; /* and so is not in base units */
} RowDetails;

typedef struct {
    Key address;
    Cell name, entity, kind, tags, scope;
    bool derives_entity; /* from the name, as the file has no column for it */
} LabelRow;

/* Keys and cells point into the block. */
typedef struct {
    size_t count;
    Transfer *rows;      /* for every subject but labels */
    RowDetails *details; /* unless importing */
    LabelRow *labels;

    TextBlock block;
    size_t row_capacity, detail_capacity, label_capacity;
    RowCounts tally;
    int64_t footer_line; /* of the first, or 0 */
} Batch;

/* Fails at once if the file is ambiguous, or holds several tokens and is to be imported. `options`
 * must outlive the reader, which ends with `cx`. */
Reader *reader_open(Context *cx, Location location, const ReadOptions *options);

/* The next rows, valid until the next call; NULL at the end or on failure. */
const Batch *reader_next(Reader *reader);

/* Called in the order of the file; `store` on the calling thread. */
typedef struct {
    bool (*prepare)(void *arg, int slot, const Transfer *rows, size_t count);
    bool (*store)(void *arg, int slot);
    void *arg;
} RowSink;

/* Reads the whole file on all threads. The error is always that of the first bad line. */
bool reader_run(Reader *reader, const RowSink *sink);

typedef struct {
    const Layout *layout;
    bool in_tokens;
    const char *token; /* if the file or an option says */
    RowCounts tally;
    uint64_t hash;
    bool at_row_cap;
    const char *notes[4]; /* ends with NULL unless full */
} FileSummary;

/* The layout and units hold from the start, the rest once the file has been read. */
FileSummary reader_summary(const Reader *reader);
