#include "read/options.h"

#include "base/amount.h"
#include "base/decimal.h"
#include "read/cell.h"

enum {
    TRANSFERS = 1 << OF_TRANSFERS,
    BALANCES = 1 << OF_BALANCES,
    LABELS = 1 << OF_LABELS,
    ANY = TRANSFERS | BALANCES | LABELS,
    ONLY_IMPORT = 1 << 8,
    ONLY_READ = 1 << 9,
};

typedef struct {
    const char *key;
    unsigned uses;
    size_t offset;       /* of a string, or with `choices` of an int */
    const char *choices; /* counted from 1 */
} Option;

#define AT(member) .offset = offsetof(ReadOptions, member)

static const Option OPTIONS[] = {
    {"from", TRANSFERS, AT(columns[FIELD_FROM])},
    {"to", TRANSFERS, AT(columns[FIELD_TO])},
    {"value", TRANSFERS, AT(columns[FIELD_VALUE])},
    {"time", TRANSFERS, AT(columns[FIELD_TIME])},
    {"date", TRANSFERS, AT(columns[FIELD_DATE])},
    {"block", TRANSFERS, AT(columns[FIELD_BLOCK])},
    {"hash", TRANSFERS, AT(columns[FIELD_HASH])},
    {"log_index", TRANSFERS, AT(columns[FIELD_LOG_INDEX])},
    {"count", TRANSFERS, AT(columns[FIELD_TRANSFER_COUNT])},
    {"status", TRANSFERS, AT(columns[FIELD_STATUS])},
    {"token_id", TRANSFERS, AT(columns[FIELD_TOKEN_ID])},
    {"address", BALANCES | LABELS, AT(columns[FIELD_TO])},
    {"balance", BALANCES, AT(columns[FIELD_VALUE])},
    {"name", LABELS, AT(columns[FIELD_NAME])},
    {"entity", LABELS, AT(columns[FIELD_ENTITY])},
    {"tags", LABELS, AT(columns[FIELD_TAGS])},
    {"token_column", TRANSFERS | BALANCES, AT(columns[FIELD_TOKEN])},
    {"filter", ANY, AT(columns[FIELD_FILTER])},
    {"from_constant", TRANSFERS, AT(from_constant)},
    {"to_constant", TRANSFERS, AT(to_constant)},
    {"units", TRANSFERS | BALANCES, AT(units), "base|token"},
    {"token", TRANSFERS | BALANCES, AT(token)},
    {"decimals", TRANSFERS | BALANCES | ONLY_READ, AT(decimals_text)},
    {"block_times", TRANSFERS, AT(block_times_name)},
    {"date_order", TRANSFERS, AT(date_order), "dmy|mdy"},
    {"time_format", TRANSFERS, AT(unix_times), "unix"},
    {"decimal_mark", TRANSFERS | BALANCES, AT(decimal_mark), "point|comma"},
    {"wrapped", TRANSFERS, AT(wrapped), "yes|no"},
    {"duplicates", TRANSFERS | ONLY_IMPORT, AT(duplicates), "keep|skip"},
    {"part_of", TRANSFERS | ONLY_IMPORT, AT(part_of)},
    {"sampled", TRANSFERS | ONLY_IMPORT, AT(sampled), "yes|no"},
    {"as_of", BALANCES | ONLY_IMPORT, AT(as_of)},
    {"kind", LABELS, AT(kind)},
    {"scope", LABELS, AT(scope), "all|ledger"},
    {"encoding", ANY, AT(encoding)},
};

static bool is_allowed(const Option *option, const ReadOptions *options) {
    return option->uses >> options->subject & 1 &&
           !(option->uses & (options->is_import ? ONLY_READ : ONLY_IMPORT));
}

static bool refuse_unknown(Context *cx, const ReadOptions *options, const char *text) {
    Text keys = {.cx = cx};
    for (const Option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++)
        if (is_allowed(option, options)) text_add_item(&keys, ", ", "%s=", option->key);
    return fail(cx, "unknown option '%!.100s'; each is its own 'key=value' argument, from %s", text,
                keys.chars);
}

static bool set_choice(Context *cx, const Option *option, Cell value, int *choice) {
    Text words = {.cx = cx};
    for (Cell choices = cell_of_string(option->choices); choices.size;) {
        const char *word = cell_copy(cx, cell_take_item(&choices, "|"));
        ++*choice;
        if (word && text_equals(value.text, value.size, word)) return true;
        text_add_item(&words, " or ", "%s", word);
    }
    return fail(cx, "%s must be %s, not '%s'", option->key, words.chars, cell_words(cx, value));
}

static bool set_text(Context *cx, ReadOptions *options, Cell value, const char **text) {
    if (text == &options->columns[FIELD_FILTER]) {
        if (!memchr(value.text, ':', value.size))
            return fail(cx, "filter must be column:value, not '%s'", cell_words(cx, value));
        Cell column = cell_take_item(&value, ":");
        options->filter_value = cell_copy(cx, cell_trim(value));
        value = column;
    }
    *text = cell_copy(cx, value);
    if (text != &options->decimals_text) return !failed(cx);
    int64_t decimals;
    if (!integer_parse(value.text, value.size, &decimals) || decimals < 0 ||
        decimals > MAX_DECIMALS)
        return fail(cx, "decimals must be a whole number from 0 to %d", MAX_DECIMALS);
    options->decimals = (int)decimals;
    return true;
}

bool options_add(Context *cx, ReadOptions *options, const char *text) {
    Cell value = cell_of_string(text), key = cell_take_item(&value, "=");
    value = cell_trim(value);
    const Option *option = OPTIONS, *end = OPTIONS + COUNT_OF(OPTIONS);
    while (option < end && !(is_allowed(option, options) && cell_is(key, option->key))) option++;
    if (option == end || !strchr(text, '=')) return refuse_unknown(cx, options, text);
    if (!value.size) return fail(cx, "the option %s= needs a value", option->key);
    void *place = (char *)options + option->offset;
    if (option->choices ? *(int *)place != 0 : *(const char **)place != NULL)
        return fail(cx, "the option %s= is given twice", option->key);
    return option->choices ? set_choice(cx, option, value, place)
                           : set_text(cx, options, value, place);
}

const char *option_for_field(Subject subject, Field field) {
    size_t offset = offsetof(ReadOptions, columns) + field * sizeof(char *);
    for (const Option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++)
        if (option->offset == offset && option->uses >> subject & 1) return option->key;
    return NULL;
}

static const char *columns_hint(Context *cx, const Header *header) {
    if (header->names) return text_format(cx, "its columns are %s", header_words(cx, header));
    return text_format(cx, "it has no header, so its columns go by position, #1 to #%d",
                       header->count);
}

static bool check_choices(Context *cx, const char *file, const ReadOptions *options,
                          const Mapping *mapping) {
    for (Field field = 0; field < FIELD_COUNT; field++) {
        const char *choice = options->columns[field];
        if (!choice) continue;
        const char *key = option_for_field(options->subject, field);
        if (!mapping_has(mapping, field) && (field == FIELD_FILTER || strcmp(choice, "none") != 0))
            return fail(cx, "%s has no column '%!.100s', which %s= names; %s", file, choice, key,
                        columns_hint(cx, &mapping->header));
        for (Field other = 0; other < field && field != FIELD_FILTER; other++)
            if (mapping_has(mapping, field) && mapping->column[other] == mapping->column[field])
                return fail(cx, "%s= and %s= name the same column of %s",
                            option_for_field(options->subject, other), key, file);
    }
    return true;
}

static bool is_needed(const ReadOptions *options, const Layout *layout, Field field) {
    if (options->subject == OF_BLOCKS) return field == FIELD_BLOCK || field == FIELD_TIME;
    if (layout->traits & LAYOUT_LOGS) return false;
    switch (field) {
    case FIELD_FROM:
        return options->subject == OF_TRANSFERS && !options->from_constant &&
               !(layout->traits & LAYOUT_REWARDS);
    case FIELD_TO: return !options->to_constant;
    case FIELD_VALUE: return options->subject != OF_LABELS;
    default: return false;
    }
}

static bool check_needed(Context *cx, const char *file, const ReadOptions *options,
                         const Mapping *mapping) {
    Text keys = {.cx = cx};
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (is_needed(options, mapping->layout, field) && !mapping_has(mapping, field))
            text_add_item(&keys, ", ", "'%s='", option_for_field(options->subject, field));
    if (!keys.size) return !failed(cx);
    const char *hint = columns_hint(cx, &mapping->header);
    if (options->subject == OF_BLOCKS)
        return fail(cx, "%s needs a block number and a timestamp column; %s", file, hint);
    if (mapping->layout->traits & LAYOUT_REWARDS)
        return fail(cx, "%s does not say who mined the blocks; give 'to_constant=0x...'", file);
    if (mapping_has(mapping, FIELD_TOKEN_ID) && !mapping_has(mapping, FIELD_VALUE))
        return fail(cx,
                    "%s has no amount column, like a list of NFT transfers; if it has one, give "
                    "'value='; %s",
                    file, hint);
    return fail(cx, "cannot tell which columns of %s to read; name them with %s; %s", file,
                keys.chars, hint);
}

static bool check_rivals(Context *cx, const char *file, const Mapping *mapping) {
    for (Field field = 0; field < FIELD_COUNT; field++) {
        const char *key = option_for_field(mapping->layout->subject, field);
        if (mapping->rival[field] < 0 || !key) continue;
        int first = mapping->column[field], second = mapping->rival[field];
        const char *const *names = mapping->header.names;
        return fail(cx, "%s is ambiguous: it has both %s and %s; choose with '%s=%s' or '%s=#%d'",
                    file, names[first], names[second], key, names[first], key, second + 1);
    }
    return true;
}

static bool check_says_something(Context *cx, const char *file, const ReadOptions *options,
                                 const Mapping *mapping) {
    if (options->subject != OF_LABELS || options->kind) return true;
    for (Field field = FIELD_NAME; field <= FIELD_TAGS; field++)
        if (mapping_has(mapping, field)) return true;
    return fail(cx,
                "%s has addresses but no names or kinds; say what they are, as in 'kind=exchange', "
                "or pick a column with 'name='; %s",
                file, columns_hint(cx, &mapping->header));
}

bool mapping_for_file(Context *cx, const char *file, const Header *header,
                      const ReadOptions *options, Mapping *mapping) {
    mapping_make(mapping, options->subject, header, options->columns);
    if (!header->count) return true;
    /* A bare list of addresses, perhaps with a balance or a name beside each. */
    if (!header->names && header->count <= 2 && options->subject != OF_TRANSFERS &&
        !mapping->chosen[FIELD_TO] && !mapping->chosen[FIELD_VALUE] &&
        !mapping->chosen[FIELD_NAME]) {
        mapping->column[FIELD_TO] = 0;
        if (header->count == 2)
            mapping->column[options->subject == OF_LABELS ? FIELD_NAME : FIELD_VALUE] = 1;
    }
    return check_choices(cx, file, options, mapping) && check_needed(cx, file, options, mapping) &&
           check_rivals(cx, file, mapping) && check_says_something(cx, file, options, mapping);
}
