#include "source/labels.h"

#include "base/hash.h"
#include "base/sort.h"
#include "base/sql_value.h"
#include "base/text.h"
#include "ledger/label_table.h"
#include "source/label_lookup.h"
#include "source/state.h"

/* The columns of the SELECT; the first four after the address are kept. */
enum { NAME, ENTITY, KIND, TAGS, KEPT, LEDGER = KEPT, ORIGIN, OPTIONAL };

/* Of several rows for an address, the highest rank wins, and among equals the latest. */
enum { RANK_NONE, RANK_IMPORTED, RANK_USER, RANK_SCOPED = 2 };

typedef struct {
    uint32_t strings[KEPT]; /* offsets; 0 is NULL */
    int rank;
} Entry;

typedef struct {
    Context *cx;
    const char *ledger; /* whose scoped rows apply, or NULL */
    KeyTable addresses;
    Entry *entries; /* by position in `addresses` */
    size_t capacity;
    Text strings;
} Reader;

static uint32_t keep_string(Reader *reader, const char *text, size_t size) {
    if (!size) return 0;
    uint32_t offset = (uint32_t)reader->strings.size;
    text_add_bytes(&reader->strings, text, size);
    text_add_bytes(&reader->strings, "", 1);
    return offset;
}

static Entry *entry_for(Reader *reader, Key address) {
    uint32_t known = reader->addresses.count, position = key_table_add(&reader->addresses, address);
    if (position == NO_ID || !RESERVE(reader->cx, reader->entries, reader->capacity, known + 1))
        return NULL;
    if (position == known) reader->entries[position] = (Entry){.rank = RANK_NONE};
    return &reader->entries[position];
}

typedef struct {
    const char *chars;
    size_t size;
    char digits[REAL_TEXT_SIZE];
} Words;

static void read_words(sqlite3_stmt *select, int column, Words *words) {
    SqlValue value = sql_value(sqlite3_column_value(select, 1 + column));
    words->chars = value_text(value, words->digits, &words->size);
}

/* A winning row without a name keeps the loser's: the name is only shown, never computed with. */
static bool read_row(Reader *reader, sqlite3_stmt *select) {
    Words words;
    read_words(select, LEDGER, &words);
    if (words.size && !(reader->ledger && text_equals(words.chars, words.size, reader->ledger)))
        return true;
    bool by_user = sqlite3_column_type(select, 1 + ORIGIN) == SQLITE_NULL;
    int rank = (words.size ? RANK_SCOPED : 0) + (by_user ? RANK_USER : RANK_IMPORTED);
    uint8_t buffer[KEY_BUFFER_SIZE];
    Key address;
    SqlValue value = sql_value(sqlite3_column_value(select, 0));
    if (!value_key(value, ADDRESS_WIDTH, buffer, &address))
        return fail(reader->cx, "labels: %s " NOT_AN_ADDRESS, value_quoted(reader->cx, value));
    Entry *entry = entry_for(reader, address);
    for (int column = 0; entry && column < KEPT; column++) {
        read_words(select, column, &words);
        bool wins = rank >= entry->rank;
        if (column == NAME ? words.size && (wins || !entry->strings[NAME]) : wins)
            entry->strings[column] = keep_string(reader, words.chars, words.size);
    }
    if (entry) entry->rank = MAX(entry->rank, rank);
    return !failed(reader->cx);
}

static bool find_table(Context *cx, const SourceState *state, const char *table, Relation *found) {
    sqlite3 *db = state->relation.db;
    if (table) return relation_require(cx, db, "labels", table, found);
    const Store *store = state->store;
    if (!store)
        return relation_find_in(cx, db, state->relation.schema, DEFAULT_LABEL_TABLE, found) ||
               relation_find_in(cx, db, "main", DEFAULT_LABEL_TABLE, found);
    table = store->settings.labels;
    if (relation_find_in(cx, db, store->schema, table, found)) return true;
    return strcmp(table, DEFAULT_LABEL_TABLE) != 0 &&
           relation_require(cx, db, "labels", table, found);
}

static void set_kind(Reader *reader, Key address, const char *kind, bool scoped_row_wins) {
    Entry *entry = entry_for(reader, address);
    if (entry && !(scoped_row_wins && entry->rank > RANK_SCOPED && entry->strings[KIND]))
        entry->strings[KIND] = keep_string(reader, kind, strlen(kind));
}

static void read_table(Reader *reader, Source *source, const Relation *table) {
    static const char *const COLUMNS[1 + OPTIONAL] = {"address", "name",   "entity", "kind",
                                                      "tags",    "ledger", "origin"};
    Context *cx = reader->cx;
    Rowids some;
    bool are_few = label_lookup(cx, source, table, &some);
    sqlite3_stmt *select =
        (are_few ? relation_select_row : relation_select)(cx, table, COLUMNS, 1 + OPTIONAL, 1);
    for (size_t i = 0; select && i < (are_few ? some.count : 1); i++) {
        if (are_few) sqlite3_bind_int64(select, 1, some.items[i]);
        while (sql_next(cx, select) && read_row(reader, select)) {
        }
    }
}

static bool read_entries(Reader *reader, Source *source, const char *table) {
    const SourceState *state = source->state;
    text_add_bytes(&reader->strings, "", 1);
    Relation relation;
    if (find_table(reader->cx, state, table, &relation)) read_table(reader, source, &relation);
    const char *token = state->store ? state->store->settings.token : NULL;
    uint8_t buffer[KEY_BUFFER_SIZE];
    Key key;
    if (token && key_parse(token, strlen(token), ADDRESS_WIDTH, buffer, &key))
        set_kind(reader, key, "issuer", true);
    set_kind(reader, ZERO_ADDRESS, "burn", false);
    set_kind(reader, DEAD_ADDRESS, "burn", false);
    return !failed(reader->cx);
}

/* Entities that differ only in letter case are one. */
static uint32_t entity_index(Labels *labels, KeyTable *entities, const char *name) {
    const char *folded = text_lower(text_copy(entities->cx, name));
    if (!folded) return NO_ID;
    uint32_t index = key_table_add(entities, (Key){(const uint8_t *)folded, strlen(folded)});
    if (index == labels->entity_count) labels->entity_names[labels->entity_count++] = name;
    return index;
}

static void add_label(Labels *labels, KeyTable *entities, Reader *reader, uint32_t position,
                      uint32_t id) {
    char *strings[KEPT];
    Key address = key_table_get(&reader->addresses, position);
    uint64_t hash = hash_bytes(address.bytes, address.size);
    for (int column = 0; column < KEPT; column++) {
        uint32_t offset = reader->entries[position].strings[column];
        char *text = reader->strings.chars + offset;
        strings[column] = !offset ? NULL : column == KIND ? text_lower(text) : text;
        hash = XXH3_64bits_withSeed(text, strlen(text), hash);
    }
    labels->fingerprint += hash;
    labels->items[labels->count++] = (Label){id, entity_index(labels, entities, strings[ENTITY]),
                                             strings[NAME], strings[KIND], strings[TAGS]};
}

static bool keep_known(Source *source, Reader *reader, Labels *labels) {
    Context *cx = reader->cx;
    uint32_t listed = reader->addresses.count, count = 0;
    uint32_t *ids = NEW(cx, uint32_t, listed);
    uint64_t *order = NEW(cx, uint64_t, listed);
    if (failed(cx) || !dictionary_find_all(source->state->dictionary, &reader->addresses, ids))
        return false;
    for (uint32_t position = 0; position < listed; position++)
        if (ids[position] != NO_ID) order[count++] = (uint64_t)ids[position] << 32 | position;
    *labels = (Labels){.items = NEW(source->cx, Label, count),
                       .first_entity_id = source->address_count,
                       .entity_names = NEW(source->cx, const char *, count)};
    if (failed(cx) || !sort_keys(cx, order, count)) return false;
    KeyTable entities = {.cx = cx};
    for (uint32_t i = 0; i < count; i++)
        add_label(labels, &entities, reader, (uint32_t)order[i], (uint32_t)(order[i] >> 32));
    return !failed(cx);
}

static bool keep_wanted(Reader *reader, const char *const *words) {
    KeyTable all = reader->addresses;
    reader->addresses = (KeyTable){.cx = reader->cx};
    for (uint32_t position = 0; position < all.count; position++) {
        Entry entry = reader->entries[position];
        Label label = {.kind = reader->strings.chars + entry.strings[KIND],
                       .tags = reader->strings.chars + entry.strings[TAGS]};
        const char *const *word = words;
        while (*word && !label_is(&label, *word)) word++;
        if (!*word) continue;
        uint32_t kept = key_table_add(&reader->addresses, key_table_get(&all, position));
        if (kept == NO_ID) return false;
        reader->entries[kept] = entry;
    }
    return true;
}

const Labels *source_labels_among(Source *source, const char *table, const char *const *words) {
    Labels *labels = NEW(source->cx, Labels, 1);
    Context *scratch = context_child(source->cx);
    if (!labels || !scratch) return NULL;
    const Store *store = source->state->store;
    Reader reader = {scratch, store ? store->name : NULL, .addresses.cx = scratch,
                     .strings.cx = source->cx};
    bool read = read_entries(&reader, source, table) && (!words || keep_wanted(&reader, words)) &&
                keep_known(source, &reader, labels);
    context_free(scratch);
    return read ? labels : NULL;
}

const Labels *source_labels(Source *source, const char *table) {
    return source_labels_among(source, table, NULL);
}

const Label *labels_find(const Labels *labels, uint32_t id) {
    uint32_t low = 0;
    for (uint32_t high = labels->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (labels->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < labels->count && labels->items[low].id == id ? &labels->items[low] : NULL;
}

const char *participant_name(const Labels *labels, uint32_t id) {
    if (id >= labels->first_entity_id) return labels->entity_names[id - labels->first_entity_id];
    const Label *label = labels_find(labels, id);
    return label ? label->name : NULL;
}

bool label_is(const Label *label, const char *word) {
    if (!label) return false;
    if (label->kind && sqlite3_stricmp(label->kind, word) == 0) return true;
    for (const char *at = label->tags; at && *at;) {
        const char *tag = at;
        size_t size = strcspn(at, ",");
        at += size + (at[size] == ',');
        text_trim(&tag, &size);
        if (text_equals(tag, size, word)) return true;
    }
    return false;
}

uint32_t labels_mark(const Labels *labels, const char *word, uint8_t *marks, uint8_t bits) {
    uint32_t count = 0;
    for (const Label *label = labels->items; label < labels->items + labels->count; label++) {
        if (!label_is(label, word)) continue;
        marks[label->id] |= bits;
        count++;
    }
    return count;
}
