/* A ledger about itself, and its balances. */
#include "api/result.h"
#include "base/sql_value.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "graph/edges.h"
#include "ledger/check.h"
#include "ledger/import_log.h"
#include "measure/census.h"
#include "source/balances.h"
#include "source/open.h"
#include "source/relation.h"

#include <math.h>

static const Argument LEDGER_ONLY[] = {{"ledger", ARGUMENT_TEXT, "a ledger", .required = true},
                                       {NULL}};

static Store *call_store(Call *call) {
    Relation ledger;
    if (!relation_require_ledger(call->cx, call->db, "ledger", argument_text(call, "ledger"),
                                 &ledger))
        return NULL;
    return store_open(call->cx, call->db, ledger.schema, ledger.name);
}

/* Text, else an integer, else a real, else NULL. */
typedef struct {
    const char *key, *text;
    int64_t integer;
    double real;
} Fact;

#define TEXT_FACT(key, text)                                                                       \
    { key, text, NO_NUMBER, NAN }
#define INTEGER_FACT(key, integer)                                                                 \
    { key, NULL, integer, NAN }
#define REAL_FACT(key, real)                                                                       \
    { key, NULL, NO_NUMBER, real }

static void read_fact(sqlite3_context *sql, const void *facts, size_t row) {
    const Fact *fact = (const Fact *)facts + row;
    if (fact->text)
        sqlite3_result_text(sql, fact->text, -1, SQLITE_TRANSIENT);
    else if (fact->integer != NO_NUMBER)
        sqlite3_result_int64(sql, fact->integer);
    else
        sqlite3_result_double(sql, fact->real);
}

static const char *time_text(Context *cx, int64_t time) {
    char text[TIME_TEXT_SIZE];
    time_format(time, text);
    return time == NO_NUMBER ? NULL : text_copy(cx, text);
}

static int64_t count_holders(const Source *source, const Balances *balances) {
    int64_t holders = 0;
    for (size_t id = 0; id < source->address_count; id++)
        holders += !sum_is_zero(balances->values + id * source->limbs, source->limbs);
    return holders;
}

static void info(Call *call) {
    Context *cx = call->cx;
    const Store *store = call_store(call);
    SourceRequest request = {argument_text(call, "ledger"), .balances = "auto",
                             .columns = WITH_ALL};
    Source *source = store ? source_open(cx, call->db, &request) : NULL;
    const Labels *labels = source ? source_labels(source, NULL) : NULL;
    const Balances *balances = labels ? source_balances(source, labels, NO_NUMBER) : NULL;
    Census census;
    Edges edges;
    if (!balances || !census_take(source, labels, &census) ||
        !edges_build(cx, source, &ALL_TRANSFERS, source->transfer_ids, 0, &edges))
        return;
    int64_t pairs = edges.graph.edge_count;
    Text notes = {.cx = cx};
    text_add_note(&notes, source_note(source));
    text_add_note(&notes, balances->refusal ? balances->refusal : balances->note);
    uint64_t balances_hash =
        balances->from_transfers ? source_fingerprint(source) : balances->fingerprint;
    const Fact facts[] = {
        INTEGER_FACT("transfers", census.transfers),
        INTEGER_FACT("rows", source->rows),
        INTEGER_FACT("addresses", census.addresses),
        INTEGER_FACT("edges", pairs),
        TEXT_FACT("first_time", time_text(cx, source->time.first)),
        TEXT_FACT("last_time", time_text(cx, source->time.last)),
        INTEGER_FACT("first_block", source->block.first),
        INTEGER_FACT("last_block", source->block.last),
        INTEGER_FACT("mints", census.mints),
        INTEGER_FACT("burns", census.burns),
        INTEGER_FACT("zero_value_rows", census.zero_value),
        INTEGER_FACT("self_transfers", census.self_transfers),
        REAL_FACT("repeat_share", (double)(census.transfers - pairs) / (double)census.transfers),
        TEXT_FACT("balances_from", balances->values ? balances->origin : NULL),
        INTEGER_FACT("holders", balances->values ? count_holders(source, balances) : NO_NUMBER),
        INTEGER_FACT("negative_balances", balances->negative),
        INTEGER_FACT("snapshots", store->state.snapshots),
        INTEGER_FACT("labelled_addresses", labels->count),
        INTEGER_FACT("decimals", source->decimals),
        TEXT_FACT("token", store->settings.token),
        REAL_FACT("total_supply", source->total_supply),
        INTEGER_FACT("format_version", FORMAT_VERSION),
        TEXT_FACT("transfers_fingerprint", hash_words(cx, source_fingerprint(source))),
        TEXT_FACT("balances_fingerprint", balances->values ? hash_words(cx, balances_hash) : NULL),
        TEXT_FACT("labels_fingerprint", hash_words(cx, labels->fingerprint)),
        TEXT_FACT("note", notes.chars),
    };
    Fact *kept = NEW(cx, Fact, COUNT_OF(facts));
    if (!kept) return;
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        result_add_row(call);
        put_text(call, "key", facts[i].key);
    }
    result_computed(call, "value", read_fact, memcpy(kept, facts, sizeof facts));
}

static void imports(Call *call) {
    Store *store = call_store(call);
    const ImportRecord *records = store ? import_log_read(store) : NULL;
    for (int64_t i = 0; records && i < store->state.imports; i++) {
        const ImportRecord *record = &records[i];
        result_add_row(call);
        put_text(call, "name", record->name);
        put_text(call, "kind", record->flags & IMPORT_IS_SNAPSHOT ? "balances" : "transfers");
        put_text(call, "hash", hash_words(call->cx, record->hash));
        put_integer(call, "rows", record->rows);
        put_integer(call, "added", record->added);
        put_integer(call, "first_block", record->block.first);
        put_integer(call, "last_block", record->block.last);
        put_integer(call, "first_time", record->time.first);
        put_integer(call, "last_time", record->time.last);
    }
}

static void balances(Call *call) {
    Source *source = call_source(call, WITH_VALUE);
    const Labels *labels =
        source ? source_labels_among(source, argument_text(call, "labels"), BALANCE_LABEL_WORDS)
               : NULL;
    Balances *held =
        labels ? source_balances(source, labels, argument_integer(call, "until")) : NULL;
    if (held && held->refusal) context_fail(call->cx, SQLITE_ERROR, "%s", held->refusal);
    if (!held || held->refusal) return;
    uint32_t *holders = NEW(call->cx, uint32_t, source->address_count);
    size_t count = 0, limbs = source->limbs;
    for (uint32_t id = 0; holders && id < source->address_count; id++) {
        sum_copy(held->values + count * limbs, held->values + id * limbs, source->limbs);
        holders[count] = id;
        count += !sum_is_zero(held->values + count * limbs, source->limbs);
    }
    result_rows(call, count);
    result_ids(call, "address", holders);
    result_sums(call, "balance", held->values);
    result_sums(call, "value", held->values);
}

static void check(sqlite3_context *sql, int count, sqlite3_value **values) {
    Call *call = call_begin(sql);
    if (!call) return;
    Store *store = call_bind(call, LEDGER_ONLY, count, values) ? call_store(call) : NULL;
    if (store && ledger_verify(store)) {
        sqlite3_result_text(sql, "ok", -1, SQLITE_STATIC);
    } else if ((context_code(call->cx) & 0xff) == SQLITE_CORRUPT) {
        sqlite3_result_text(sql, context_message(call->cx), -1, SQLITE_TRANSIENT);
        context_recover(call->cx);
    }
    call_end(call, sql);
}

static void normalize_address(sqlite3_context *sql, int count, sqlite3_value **values) {
    (void)count;
    uint8_t buffer[KEY_BUFFER_SIZE];
    char text[KEY_BUFFER_SIZE];
    Key key;
    if (sqlite3_value_type(values[0]) == SQLITE_NULL) return;
    if (value_key(sql_value(values[0]), ADDRESS_WIDTH, buffer, &key))
        sqlite3_result_text(sql, text, (int)key_format(key, ADDRESS_WIDTH, text), SQLITE_TRANSIENT);
    else
        sqlite3_result_value(sql, values[0]);
}

static const Column INFO_COLUMNS[] = {
    {"key", COLUMN_TEXT, "the fact's name"},
    {"value", COLUMN_BLOB, "a number or text; NULL where it does not apply"},
    {NULL},
};

static const Column IMPORT_COLUMNS[] = {
    {"name", COLUMN_TEXT, "the file"},
    {"kind", COLUMN_TEXT, "transfers or balances"},
    {"hash", COLUMN_TEXT, "xxHash of its bytes"},
    {"rows", COLUMN_INTEGER, "rows taken from it, duplicates included"},
    {"added", COLUMN_INTEGER, "rows that were new"},
    {"first_block", COLUMN_INTEGER, "its earliest block"},
    {"last_block", COLUMN_INTEGER, "its latest block"},
    {"first_time", COLUMN_TIME, "its earliest time"},
    {"last_time", COLUMN_TIME, "its latest time"},
    {NULL},
};

static const Argument BALANCE_ARGUMENTS[] = {SOURCE_ARGUMENT, UNTIL_ARGUMENT,  BALANCES_ARGUMENT,
                                             LABELS_ARGUMENT, LEDGER_ARGUMENT, {NULL}};

static const Column BALANCE_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "the holder"},
    {"balance", COLUMN_REAL, "in tokens"},
    {"value", COLUMN_VALUE, "in base units, exact"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"ledger_info", "A ledger's size, span, balances, format and fingerprints.",
     "SELECT * FROM ledger_info('sample')", LEDGER_ONLY, INFO_COLUMNS, .run = info},
    {"ledger_imports", "Each file of transfers or balances that was imported.",
     "SELECT name, rows, added FROM ledger_imports('sample')", LEDGER_ONLY, IMPORT_COLUMNS,
     .run = imports},
    {"ledger_balances", "Every positive balance, largest first.",
     "SELECT * FROM ledger_balances('sample') LIMIT 10", BALANCE_ARGUMENTS, BALANCE_COLUMNS,
     .run = balances, .ranked_by = "balance"},
    {NULL},
};

static const SqlFunction FUNCTIONS[] = {
    {"ledger_check", "Reads the whole ledger, and gives 'ok' or what is damaged.",
     "SELECT ledger_check('sample')", "ledger", 1, 1, EFFECT_READS, .scalar = check},
    {"normalize_address", "Trims an address, and lower-cases it if it is 0x with 40 hex digits.",
     "SELECT normalize_address(' 0x000000000000000000000000000000000000dEaD ')", "text", 1, 1,
     EFFECT_NONE, .scalar = normalize_address},
    {NULL},
};

const FunctionGroup LEDGER_FUNCTIONS = {"Ledgers", TABLES, FUNCTIONS};
