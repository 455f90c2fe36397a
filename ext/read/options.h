/* What the user says where a file does not say enough. */
#pragma once

#include "read/mapping.h"

/* The choices of options, in the order of their words. */
typedef enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } DateOrder;
typedef enum { ANSWER_NONE, ANSWER_YES, ANSWER_NO } Answer;
enum { GIVEN_BASE_UNITS = 1, GIVEN_TOKENS };
enum { GIVEN_POINT = 1, GIVEN_COMMA };
enum { GIVEN_KEEP = 1, GIVEN_SKIP };
enum { GIVEN_ALL_LEDGERS = 1, GIVEN_ONE_LEDGER };

/* By ascending block. */
typedef struct {
    uint64_t *blocks; /* integer_key of each */
    uint32_t *places; /* in `times` */
    int64_t *times;
    size_t count;
} BlockTimes;

/* Text that was not given is NULL, and a choice 0. */
typedef struct {
    Subject subject;
    const char *columns[FIELD_COUNT];
    const char *from_constant, *to_constant, *token, *filter_value, *kind, *encoding;
    const char *as_of, *part_of, *block_times_name, *decimals_text;
    int units, date_order, unix_times, decimal_mark, wrapped, duplicates, sampled, scope;

    /* Set by the caller. */
    bool is_import; /* rather than a look at the file, which may then hold several tokens */
    int decimals;   /* or -1 */
    const char *ledger_token;
    const BlockTimes *block_times;
} ReadOptions;

/* Takes one `key=value`. `subject` and `is_import`, which decide what is allowed, must be set. */
bool options_add(Context *cx, ReadOptions *options, const char *option);
/* The key that picks the field's column, or NULL. */
const char *option_for_field(Subject subject, Field field);
/* mapping_make, failing with the option to give if a column is missing or in doubt. */
bool mapping_for_file(Context *cx, const char *file, const Header *header,
                      const ReadOptions *options, Mapping *mapping);
