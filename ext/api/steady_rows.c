/* A ledger has many addresses and a query reads few, so most cells are worked out when read. */
#include "api/steady_rows.h"

#include "graph/ranges.h"

#include <math.h>

const Column STEADY_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "one that the start reaches; NULL for the outside"},
    {"probability", COLUMN_REAL, "the long-run share of the funds that is here; sums to 1"},
    {"state", COLUMN_TEXT, "absorbing, recurrent or transient"},
    {"class", COLUMN_ADDRESS, "the first address of its closed class; NULL if transient"},
    {"class_period", COLUMN_INTEGER, "the greatest common divisor of the class's cycles"},
    {"visits", COLUMN_REAL, "the expected visits to a transient address"},
    {"archetype", COLUMN_TEXT, "of a closed class: burner, split-and-recombine, circular or idle"},
    {"censored", COLUMN_INTEGER, "1 if its class is closed only because of within or the dates"},
    {"unit_score", COLUMN_REAL, "the probability scaled to unit length, as the paper reports it"},
    {"class_size", COLUMN_INTEGER, "the addresses in its closed class"},
    {"class_probability", COLUMN_REAL, "the chance of ending in that class"},
    {"predecessors", COLUMN_INTEGER, "the reached addresses that pay it"},
    {"single_use", COLUMN_INTEGER, "those of them that have one sender and one recipient"},
    FLOW_NOTE_COLUMN,
    {NULL},
};

/* By their places in that list. */
typedef enum {
    STATE = 2,
    CLASS,
    CLASS_PERIOD,
    VISITS,
    ARCHETYPE,
    CENSORED,
    UNIT_SCORE,
    CLASS_SIZE,
    CLASS_PROBABILITY,
    PREDECESSORS,
    SINGLE_USE,
    END_OF_FIELDS
} Field;

typedef struct Rows Rows;
typedef struct {
    const Rows *rows;
    Field field;
} FieldReader;

struct Rows {
    const Steady *steady;
    size_t count;
    uint32_t *addresses;
    double *probabilities, length;
    /* Each of these is NULL unless a column needs it. */
    const Predecessors *predecessors;
    const bool *censored;
    const ClosedClass *classes;
    FieldReader readers[END_OF_FIELDS];
};

static void read_word(sqlite3_context *sql, const char *word) {
    sqlite3_result_text(sql, word, -1, SQLITE_STATIC);
}

static const char *archetype(const Rows *rows, uint32_t address, bool alone) {
    if (!alone) return "circular";
    uint32_t count = rows->predecessors[address].all;
    return count == 0 ? "idle" : count == 1 ? "burner" : "split-and-recombine";
}

static void read_class_name(sqlite3_context *sql, Source *source, uint32_t address) {
    char text[KEY_BUFFER_SIZE];
    size_t size = key_format(source_address(source, address), ADDRESS_WIDTH, text);
    sqlite3_result_text(sql, text, (int)size, SQLITE_TRANSIENT);
}

static void read_closed(sqlite3_context *sql, const Rows *rows, Field field, uint32_t address) {
    const Steady *steady = rows->steady;
    uint32_t number = steady->class_of[address];
    bool alone = steady_absorbs(steady, address);
    ClosedClass class = {steady->mass[address], 1, address};
    if (!alone && rows->classes) class = rows->classes[number];
    switch (field) {
    case STATE: read_word(sql, alone ? "absorbing" : "recurrent"); break;
    case CLASS: read_class_name(sql, steady->flow->source, class.first); break;
    case CLASS_PERIOD: sqlite3_result_int64(sql, steady->run.period[number]); break;
    case ARCHETYPE: read_word(sql, archetype(rows, address, alone)); break;
    case CENSORED: sqlite3_result_int(sql, rows->censored[address]); break;
    case CLASS_SIZE: sqlite3_result_int64(sql, class.size); break;
    case CLASS_PROBABILITY: sqlite3_result_double(sql, class.probability); break;
    default: break;
    }
}

static void read_field(sqlite3_context *sql, const void *data, size_t row) {
    const Rows *rows = ((const FieldReader *)data)->rows;
    Field field = ((const FieldReader *)data)->field;
    uint32_t address = rows->addresses[row];
    if (field == UNIT_SCORE) {
        sqlite3_result_double(sql, rows->probabilities[row] / rows->length);
    } else if (address == NO_ID) {
        if (field == STATE) read_word(sql, "absorbing");
        if (field == CENSORED) sqlite3_result_int(sql, 1);
    } else if (field == PREDECESSORS || field == SINGLE_USE) {
        Predecessors found = rows->predecessors[address];
        sqlite3_result_int64(sql, field == PREDECESSORS ? found.all : found.single_use);
    } else if (steady_period(rows->steady, address)) {
        read_closed(sql, rows, field, address);
    } else {
        if (field == STATE) read_word(sql, "transient");
        if (field == VISITS) sqlite3_result_double(sql, rows->steady->mass[address]);
        if (field == CENSORED) sqlite3_result_int(sql, 0);
    }
}

static bool list_addresses(Context *cx, Rows *rows) {
    const Steady *steady = rows->steady;
    const Flow *flow = steady->flow;
    uint32_t address_count = flow->address_count;
    size_t count = 0;
    uint32_t *addresses = rows->addresses = NEW(cx, uint32_t, address_count);
    double *probabilities = rows->probabilities = NEW(cx, double, address_count);
    if (!addresses || !probabilities) return false;
    double outside = 0, squares = 0;
    for (uint32_t address = 0; address < address_count && still_going(cx, address); address++) {
        if (!steady_reaches(steady, address)) continue;
        double probability = steady_probability(steady, address);
        if (flow->keeps_exits && !flow->inside[address]) {
            outside += probability;
            continue;
        }
        addresses[count] = address;
        probabilities[count++] = probability;
        squares += probability * probability;
    }
    if (outside > 0) {
        addresses[count] = NO_ID;
        probabilities[count++] = outside;
    }
    rows->count = count;
    rows->length = sqrt(squares + outside * outside);
    return !failed(cx);
}

static const char *censored_note(Context *cx, const Rows *rows) {
    double mass = 0;
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t address = rows->addresses[row];
        if (address != NO_ID && rows->censored[address]) mass += rows->probabilities[row];
    }
    if (mass == 0) return NULL;
    return text_format(cx,
                       "%.3g%% of the probability is on addresses that are sinks only because of "
                       "within or the dates",
                       100 * mass);
}

static bool wants(const Call *call, Field field) {
    return result_wants(call, STEADY_COLUMNS[field].name);
}

void result_steady_rows(Call *call, const Steady *steady, Text *notes) {
    Rows *rows = NEW_ZEROED(call->cx, Rows, 1);
    if (!rows) return;
    rows->steady = steady;
    if (!list_addresses(call->cx, rows)) return;
    bool notes_cut = result_wants(call, "note") && flow_is_cut(steady->flow);
    if (wants(call, CLASS) || wants(call, CLASS_SIZE) || wants(call, CLASS_PROBABILITY))
        rows->classes = steady_classes(steady);
    if (wants(call, ARCHETYPE) || wants(call, PREDECESSORS) || wants(call, SINGLE_USE))
        rows->predecessors = steady_predecessors(steady);
    if (wants(call, CENSORED) || notes_cut) rows->censored = steady_censored(steady);
    if (failed(call->cx)) return;
    if (notes_cut) text_add_note(notes, censored_note(call->cx, rows));

    result_rows(call, rows->count);
    result_ids(call, "address", rows->addresses);
    result_reals(call, "probability", rows->probabilities);
    for (Field field = STATE; field < END_OF_FIELDS; field++) {
        rows->readers[field] = (FieldReader){rows, field};
        if (wants(call, field))
            result_computed(call, STEADY_COLUMNS[field].name, read_field, &rows->readers[field]);
    }
    result_notes(call, notes);
}
