#include "source/address_set.h"

#include "base/sort.h"
#include "base/sql_value.h"
#include "base/text.h"
#include "source/state.h"

#include <math.h>

typedef struct {
    Context *cx;
    const char *argument;
    KeyTable addresses;
    bool weighted;
    double *weights; /* by position in `addresses` */
    size_t capacity;
} Listing;

static bool list_address(Listing *listing, Key address, double weight) {
    uint32_t known = listing->addresses.count,
             position = key_table_add(&listing->addresses, address);
    if (position == NO_ID || !RESERVE(listing->cx, listing->weights, listing->capacity, known + 1))
        return false;
    listing->weights[position] = weight + (position == known ? 0 : listing->weights[position]);
    return true;
}

static bool read_weight(Listing *listing, sqlite3_value *value, double *weight) {
    Decimal decimal;
    int type = sqlite3_value_type(value);
    const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
    *weight = type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value) : NAN;
    if (text && decimal_scan(text, strlen(text), &decimal)) *weight = decimal_to_double(&decimal);
    return (*weight >= 0 && isfinite(*weight)) ||
           fail(listing->cx, "%s: weight %s is not a number from 0 up", listing->argument,
                value_quoted(listing->cx, sql_value(value)));
}

static bool list_rows(Listing *listing, sqlite3_stmt *select) {
    while (sql_next(listing->cx, select)) {
        uint8_t buffer[KEY_BUFFER_SIZE];
        Key address;
        double weight = 1;
        sqlite3_value *value = sqlite3_column_value(select, 0);
        if (!value_key(sql_value(value), ADDRESS_WIDTH, buffer, &address) || !address.size)
            return fail(listing->cx, "%s: %s " NOT_AN_ADDRESS, listing->argument,
                        value_quoted(listing->cx, sql_value(value)));
        if (!listing->weighted || read_weight(listing, sqlite3_column_value(select, 1), &weight))
            list_address(listing, address, weight);
    }
    return !failed(listing->cx);
}

static bool list_table(Listing *listing, const Relation *table) {
    static const char *const COLUMNS[] = {"address", "weight"};
    int count;
    const char **names = relation_columns(listing->cx, table, &count);
    for (int i = 0; names && i < count; i++)
        listing->weighted |= sqlite3_stricmp(names[i], COLUMNS[1]) == 0;
    return list_rows(listing, relation_select(listing->cx, table, COLUMNS, 2, 1));
}

static bool list_array(Listing *listing, sqlite3 *db, const char *json) {
    Context *cx = listing->cx;
    if (!sql_next(cx, sql_prepare(cx, db, "SELECT 1 WHERE json_valid(%Q)", json)))
        return fail(cx, "%s is not a valid JSON array, such as '[\"0x...\", \"0x...\"]'",
                    listing->argument);
    return list_rows(listing, sql_prepare(cx, db, "SELECT value FROM json_each(%Q)", json));
}

static bool list_text(Source *source, Listing *listing, const char *text) {
    sqlite3 *db = source->state->relation.db;
    if (text[strspn(text, " \t\r\n")] == '[') return list_array(listing, db, text);
    uint8_t buffer[KEY_BUFFER_SIZE];
    Key address;
    Relation table;
    bool is_table = relation_find(listing->cx, db, text, &table);
    bool is_address = key_parse(text, strlen(text), ADDRESS_WIDTH, buffer, &address) &&
                      source_find(source, address) != NO_ID;
    if (is_table && is_address)
        return fail(listing->cx,
                    "%s: %Q is both a table and an address; for the address give a JSON "
                    "array, and for the table '%q.%q'",
                    listing->argument, text, table.schema, table.name);
    if (is_table) return list_table(listing, &table);
    return is_address ? list_address(listing, address, 1)
                      : fail(listing->cx, "%s: %Q is neither a table nor an address in %s",
                             listing->argument, text, source->name);
}

static bool resolve(Source *source, const Listing *listing, AddressSet *set) {
    uint32_t listed = listing->addresses.count;
    uint64_t *order = NEW(listing->cx, uint64_t, listed);
    *set = (AddressSet){.ids = NEW(source->cx, uint32_t, listed),
                        .weights = listing->weighted ? NEW(source->cx, double, listed) : NULL};
    if (failed(source->cx) ||
        !dictionary_find_all(source->state->dictionary, &listing->addresses, set->ids))
        return false;
    for (uint32_t position = 0; position < listed; position++) {
        if (set->ids[position] != NO_ID) {
            order[set->count++] = (uint64_t)set->ids[position] << 32 | position;
        } else if (!set->unknown++) {
            char text[KEY_BUFFER_SIZE];
            key_format(key_table_get(&listing->addresses, position), ADDRESS_WIDTH, text);
            set->first_unknown = text_copy(source->cx, text);
        }
    }
    if (!sort_keys(listing->cx, order, set->count)) return false;
    for (uint32_t i = 0; i < set->count; i++) {
        set->ids[i] = (uint32_t)(order[i] >> 32);
        if (set->weights) set->weights[i] = listing->weights[(uint32_t)order[i]];
    }
    return !failed(source->cx);
}

const AddressSet *source_address_set(Source *source, const char *argument, const char *text) {
    AddressSet *set = NEW(source->cx, AddressSet, 1);
    Context *scratch = context_child(source->cx);
    if (!set || !scratch) return NULL;
    Listing listing = {scratch, argument, .addresses.cx = scratch};
    bool read = list_text(source, &listing, text) && resolve(source, &listing, set);
    context_free(scratch);
    return read ? set : NULL;
}
