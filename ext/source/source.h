/* A ledger, table or view of transfers, seen as column arrays of dense address ids.
 *
 * A source reads one state of the database for as long as its context lives. Call its functions
 * on the thread that opened it. */
#pragma once

#include "base/amount.h"
#include "base/key.h"
#include "base/span.h"

/* Columns to read, besides `from` and `to`. */
enum {
    WITH_VALUE = 1,
    WITH_TIME = 2,
    WITH_BLOCK = 4,
    WITH_LOG_INDEX = 8,
    WITH_COUNT = 16,
    WITH_ROUNDING = 32,
    WITH_ALL = 63,
};

typedef struct SourceState SourceState;

typedef struct {
    Context *cx;
    const char *name;
    int64_t rows;
    /* Ids are below this. Some belong to no transfer: holders from a snapshot, deleted rows. */
    uint32_t address_count;
    uint32_t transfer_ids; /* those of transfers are below this, which may be fewer */
    int limbs;             /* the width of values; no sum or difference of them overflows it */
    int decimals;          /* value / 10^decimals is tokens */
    int value_decimals;    /* value / 10^value_decimals is the `value` column; 0 on a ledger */
    bool has_values;       /* without a value column, every value is 1 */
    bool has_counts;       /* some row stands for several transfers */
    bool has_rounding;     /* some value was rounded in its file */
    Span time, block, log_index;
    double total_supply; /* tokens; NaN if not given */
    SourceState *state;
} Source;

/* Rows in stored order. Columns that were not asked for are NULL. */
typedef struct {
    size_t size;
    uint32_t *from, *to;
    uint64_t *value;                   /* `limbs` words each */
    int64_t *time, *block, *log_index; /* NO_NUMBER where missing */
    int64_t *count;                    /* also NULL when every count is 1 */
    int64_t *rounding;                 /* see Transfer; also NULL when every value is exact */
} Transfers;

/* Which rows to read. Start from ALL_TRANSFERS. */
typedef struct {
    int64_t since, until;  /* NO_NUMBER: open. Setting one is an error if a row has no time */
    const Sum *min_value;  /* NULL: any. See source_units */
    bool without_zero;     /* drop zero-value rows */
    bool without_self;     /* drop self-transfers */
    const uint8_t *banned; /* NULL, or per id the ends at which a row is dropped */
} Selection;

enum { AS_SENDER = 1, AS_RECIPIENT = 2, AS_EITHER = 3 };
#define ALL_TRANSFERS ((Selection){.since = NO_NUMBER, .until = NO_NUMBER})

/* Calls `visit` with batches of at most MAX_BATCH rows, one at a time and in order, but on any
 * thread, while later ones are being read. Memory does not grow with the rows. */
enum { MAX_BATCH = 4096 };
bool source_scan(Source *source, const Selection *selection, unsigned columns,
                 void (*visit)(void *arg, const Transfers *batch), void *arg);

/* Fails, naming `purpose` ("weekly windows"), unless every row has these of WITH_VALUE, WITH_TIME
 * and WITH_BLOCK. */
bool source_require(Source *source, unsigned columns, const char *purpose);
/* Rows that stand for several transfers are taken to be sums of a UTC day. Fails, naming `what`,
 * if the source has some and `seconds`, a time or a duration, would cut a day in two. */
bool source_require_whole_days(Source *source, int64_t seconds, const char *what);
/* The fewest units that are at least `tokens`, given as non-negative decimal text. */
const Sum *source_units(Source *source, const char *tokens);
/* What could mislead in any figure from this source (a gap, a row cap, one wallet), or NULL. */
const char *source_note(Source *source);
/* The memory of the tables that it has read, unless an earlier source holds them too. */
size_t source_table_bytes(const Source *source);
/* Of the rows' content, whatever their order or storage. */
uint64_t source_fingerprint(Source *source);

/* Valid while the source lives; empty on failure. Reads only the page that holds it. */
Key source_address(Source *source, uint32_t id);
/* The same as text in the source's memory, for messages; never NULL. */
const char *source_address_text(Source *source, uint32_t id);
/* NO_ID if unknown. Quick for one address and for millions. */
uint32_t source_find(Source *source, Key address);
/* Sorts `items` by the address of ids[item], or of the item itself if `ids` is NULL. */
bool source_sort_by_address(Source *source, uint32_t *items, size_t count, const uint32_t *ids);
