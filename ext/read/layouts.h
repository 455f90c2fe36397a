/* What the columns of each known export mean.
 *
 * Names are compared in plain form: lower case, without spaces or punctuation. A list of spellings
 * has tiers parted by spaces, best first, and equals parted by `|`; `*` at either end of a spelling
 * stands for any text. Two columns in the best tier that has any are an ambiguity. */
#pragma once

#include "base/context.h"

typedef enum { OF_TRANSFERS, OF_BALANCES, OF_LABELS, OF_BLOCKS } Subject;

/* Columns are handed out in this order, each to one field. */
typedef enum {
    FIELD_TOKEN,
    FIELD_FROM,
    FIELD_TO, /* also a holder, or a labelled address */
    FIELD_VALUE,
    FIELD_TIME,
    FIELD_DATE, /* the day, where FIELD_TIME is only a time of day */
    FIELD_BLOCK,
    FIELD_LOG_INDEX,
    FIELD_HASH,
    FIELD_TRANSFER_COUNT,
    FIELD_SYMBOL,
    FIELD_CHAIN,
    FIELD_DECIMALS,
    FIELD_VALUE_OUT, /* the value, where FIELD_VALUE is zero */
    FIELD_CREATED,   /* the recipient, where FIELD_TO is empty */
    FIELD_FAILED,    /* true, or an error's text, if the row failed */
    FIELD_STATUS,    /* false, or a word for failure, if the row failed */
    FIELD_OUTER_STATUS,
    FIELD_REMOVED,
    FIELD_STANDARD, /* ERC20, ERC721... */
    FIELD_TOKEN_ID,
    FIELD_CALL_TYPE,
    FIELD_TRACE_TYPE,
    FIELD_TRACE_PATH,
    FIELD_TOPICS, /* all of them, or the first */
    FIELD_TOPIC1,
    FIELD_TOPIC2,
    FIELD_TOPIC3,
    FIELD_DATA,
    FIELD_NAME,
    FIELD_ENTITY,
    FIELD_KIND,
    FIELD_TAGS,
    FIELD_SCOPE,
    FIELD_FILTER, /* may share its column with another field */
    FIELD_COUNT
} Field;

/* The first three are settled by the numbers in the file. */
typedef enum {
    UNITS_UNKNOWN,
    UNITS_LIKELY_BASE,
    UNITS_LIKELY_TOKEN,
    UNITS_BASE,
    UNITS_TOKEN
} Units;

enum {
    LAYOUT_NATIVE = 1,       /* a row without a token moves the chain's own coin */
    LAYOUT_LOGS = 2,         /* sender, recipient and value are decoded from topics and data */
    LAYOUT_REWARDS = 4,      /* every row is a mint */
    LAYOUT_BARE_HEX = 8,     /* addresses and hashes may lack their 0x */
    LAYOUT_MAY_FAIL = 16,    /* lists failed transactions too */
    LAYOUT_NAMED_BY_TAG = 32 /* one file for each of an explorer's tags */
};

typedef struct {
    const char *name;
    Subject subject;
    const char *signature; /* every tier must match a column */
    Units units;           /* UNITS_UNKNOWN leaves it to the column's name */
    unsigned traits;
    int row_cap; /* the most rows that the source exports at once */
    const char *caveat;
    const char *spellings[FIELD_COUNT]; /* in place of the usual ones; "" for no such column */
} Layout;

enum { MAX_COLUMNS = 1000, PLAIN_NAME_SIZE = 64 };
typedef struct {
    char text[PLAIN_NAME_SIZE];
} PlainName;

/* Adds the plain form of `text` to the end of `name`, as far as it fits. */
void plain_name_add(PlainName *name, const char *text, size_t size);
/* The first tier of `spellings`, from 0, that holds the name; -1 if none does. */
int spelling_tier(const char *spellings, const PlainName *name);

/* The first layout whose signature fits. Each subject ends with one that fits anything. */
const Layout *layout_recognise(Subject subject, const PlainName *names, int count);
const char *layout_spellings(const Layout *layout, Field field);
Units units_of_name(const PlainName *name);
