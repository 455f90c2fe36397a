#include "ledger/label_import.h"

#include "base/key_table.h"
#include "ledger/label_table.h"
#include "read/label_rules.h"

enum { NAME, ENTITY, KIND, TAGS, TEXT_COUNT, ARENA_SIZE = 64 << 10 };

/* The row that wins for one address and scope. */
typedef struct {
    Cell text[TEXT_COUNT], stored[TEXT_COUNT];
    Cell scope;
    int64_t rowid; /* NO_NUMBER if it is not in the table */
    bool is_users;
    const char *origin; /* NULL unless a file of this import has the address */
} Entry;

struct LabelImport {
    Context *cx;
    sqlite3 *db;
    const char *table; /* quoted */
    Cell own_scope;
    KeyTable keys; /* the size of an address, the address, then the scope in lower case */
    Entry *entries;
    size_t capacity;
    Cell arena;
    Text scratch;
};

static Cell keep(LabelImport *import, Cell cell) {
    if (!cell.size) return (Cell){0};
    if (cell.size > import->arena.size) {
        size_t size = MAX(cell.size, ARENA_SIZE);
        import->arena.text = NEW(import->cx, char, size);
        import->arena.size = import->arena.text ? size : 0;
        if (!import->arena.text) return (Cell){0};
    }
    Cell copy = {memcpy(import->arena.text, cell.text, cell.size), cell.size};
    import->arena = cell_after(import->arena, cell.size);
    return copy;
}

static bool same_text(Cell a, Cell b) {
    return a.size == b.size && (!a.size || memcmp(a.text, b.text, a.size) == 0);
}

/* Valid until the scratch text is used again. */
static Key entry_key(LabelImport *import, Key address, Cell scope) {
    Text *key = &import->scratch;
    key->size = 0;
    text_add_bytes(key, &(uint8_t){(uint8_t)address.size}, 1);
    text_add_bytes(key, address.bytes, address.size);
    for (size_t i = 0; i < scope.size; i++)
        text_add_bytes(key, &(char){char_lower(scope.text[i])}, 1);
    return (Key){(const uint8_t *)key->chars, (uint32_t)key->size};
}

static Entry *find_entry(LabelImport *import, Key address, Cell scope) {
    Key key = entry_key(import, address, scope);
    uint32_t known = import->keys.count;
    uint32_t id = failed(import->cx) ? NO_ID : key_table_add(&import->keys, key);
    if (id == NO_ID || !RESERVE(import->cx, import->entries, import->capacity, id + 1)) return NULL;
    if (id == known)
        import->entries[id] = (Entry){.scope = keep(import, scope), .rowid = NO_NUMBER};
    return &import->entries[id];
}

static Cell column_cell(sqlite3_stmt *rows, int column) {
    char *text = (char *)sqlite3_column_text(rows, column);
    return (Cell){text, text ? (size_t)sqlite3_column_bytes(rows, column) : 0};
}

static bool load_entries(LabelImport *import) {
    enum { ADDRESS = TEXT_COUNT, SCOPE, IS_USERS, ROWID };
    Context *cx = import->cx;
    sqlite3_stmt *rows = sql_prepare(
        cx, import->db,
        "SELECT name, entity, kind, tags, address, ledger, origin IS NULL, rowid FROM %s",
        import->table);
    while (rows && sql_next(cx, rows)) {
        uint8_t bytes[KEY_BUFFER_SIZE];
        Key address;
        Cell text = column_cell(rows, ADDRESS);
        if (!key_parse(text.text, text.size, ADDRESS_WIDTH, bytes, &address)) continue;
        Entry *entry = find_entry(import, address, column_cell(rows, SCOPE));
        if (!entry) return false;
        if (entry->is_users) continue;
        entry->is_users = sqlite3_column_int(rows, IS_USERS);
        entry->rowid = sqlite3_column_int64(rows, ROWID);
        for (int i = 0; i < TEXT_COUNT; i++)
            entry->text[i] = entry->stored[i] = keep(import, column_cell(rows, i));
    }
    return !failed(cx);
}

LabelImport *label_import_start(Context *cx, LedgerWriter *ledger, bool own_scope) {
    const char *schema = ledger->schema, *name = ledger->settings.labels;
    if (!label_table_locate(cx, &schema, &name)) return NULL;
    LabelImport *import = NEW(cx, LabelImport, 1);
    if (!import) return NULL;
    *import = (LabelImport){cx, ledger->db, text_format(cx, "\"%w\".\"%w\"", schema, name),
                            .keys.cx = cx, .scratch.cx = cx};
    if (own_scope) import->own_scope = cell_of_string(ledger->name);
    bool ready =
        !failed(cx) && label_table_create(cx, ledger->db, schema, name) && load_entries(import);
    return ready ? import : NULL;
}

/* A ledger's own row hides the general one, so it starts as a copy. */
static void inherit(LabelImport *import, Entry *entry, Key address) {
    Key key = entry_key(import, address, (Cell){0});
    uint32_t general = failed(import->cx) ? NO_ID : key_table_find(&import->keys, key);
    if (general != NO_ID) memcpy(entry->text, import->entries[general].text, sizeof entry->text);
}

static bool has_tag(Cell tags, Cell wanted) {
    while (tags.size)
        if (same_text(cell_take_item(&tags, ","), wanted)) return true;
    return false;
}

static bool merge_tags(LabelImport *import, Entry *entry, Cell added) {
    enum { MOST_TAG_BYTES = 4000 };
    Text *tags = &import->scratch;
    tags->size = 0;
    text_add_bytes(tags, entry->text[TAGS].text, entry->text[TAGS].size);
    while (added.size && tags->size <= MOST_TAG_BYTES) {
        /* Lists in CSV come as JSON, as Python or with any separator. */
        Cell tag = cell_take_item(&added, ",;|[]\"'");
        if (!tag.size || has_tag((Cell){tags->chars, tags->size}, tag)) continue;
        text_add_bytes(tags, ",", tags->size > 0);
        text_add_bytes(tags, tag.text, tag.size);
    }
    if (tags->size > entry->text[TAGS].size)
        entry->text[TAGS] = keep(import, (Cell){tags->chars, tags->size});
    return !added.size ||
           fail(import->cx, "%s gives an address more than the limit of %d bytes of tags",
                entry->origin, MOST_TAG_BYTES);
}

static Cell derived_kind(const Entry *entry) {
    return cell_of_string(kind_of_tags(entry->text[TAGS]));
}

bool label_import_add(LabelImport *import, const LabelRow *row, const char *origin) {
    Cell scope = import->own_scope.size ? import->own_scope : row->scope;
    Entry *entry = find_entry(import, row->address, scope);
    if (!entry) return false;
    if (scope.size && !entry->origin && entry->rowid == NO_NUMBER)
        inherit(import, entry, row->address);
    entry->origin = origin;
    if (entry->is_users) return true;
    Cell *text = entry->text;
    bool entity_was_given =
        text[ENTITY].size && !same_text(text[ENTITY], entity_of_name(text[NAME]));
    bool kind_was_given = text[KIND].size && !same_text(text[KIND], derived_kind(entry));

    if (row->name.size) text[NAME] = keep(import, row->name);
    if (row->entity.size)
        text[ENTITY] = keep(import, row->entity);
    else if (row->name.size && row->derives_entity && !entity_was_given)
        text[ENTITY] = entity_of_name(text[NAME]);

    if (row->tags.size && !merge_tags(import, entry, row->tags)) return false;
    if (row->kind.size) {
        text[KIND] = keep(import, row->kind);
        for (size_t i = 0; i < text[KIND].size; i++)
            text[KIND].text[i] = char_lower(text[KIND].text[i]);
    } else if (row->tags.size && !kind_was_given) {
        text[KIND] = derived_kind(entry);
    }
    return !failed(import->cx);
}

static void bind_cell(sqlite3_stmt *statement, int parameter, Cell cell) {
    sqlite3_bind_text(statement, parameter, cell.size ? cell.text : NULL, (int)cell.size,
                      SQLITE_STATIC);
}

static bool has_changed(const Entry *entry) {
    for (int i = 0; i < TEXT_COUNT; i++)
        if (!same_text(entry->text[i], entry->stored[i])) return true;
    return entry->rowid == NO_NUMBER;
}

static bool insert_entry(LabelImport *import, sqlite3_stmt *insert, uint32_t id) {
    const Entry *entry = &import->entries[id];
    const uint8_t *key = key_table_get(&import->keys, id).bytes;
    char address[KEY_BUFFER_SIZE];
    for (int i = 0; i < TEXT_COUNT; i++) bind_cell(insert, 1 + i, entry->text[i]);
    bind_cell(insert, 5, (Cell){address, key_format((Key){key + 1, *key}, ADDRESS_WIDTH, address)});
    bind_cell(insert, 6, entry->scope);
    bind_cell(insert, 7, cell_of_string(entry->origin));
    return sql_finish(import->cx, insert);
}

/* A changed row is replaced, because an UPDATE would mark it as the user's. */
bool label_import_finish(LabelImport *import, LabelCounts *counts) {
    Context *cx = import->cx;
    sqlite3_stmt *remove =
        sql_prepare(cx, import->db, "DELETE FROM %s WHERE rowid = ?", import->table);
    sqlite3_stmt *insert =
        sql_prepare(cx, import->db,
                    "INSERT INTO %s(name, entity, kind, tags, address, ledger, origin) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?)",
                    import->table);
    *counts = (LabelCounts){0};
    for (uint32_t id = 0; id < import->keys.count && !failed(cx); id++) {
        const Entry *entry = &import->entries[id];
        if (!entry->origin) continue;
        if (entry->is_users || !has_changed(entry)) {
            ++*(entry->is_users ? &counts->kept : &counts->unchanged);
            continue;
        }
        ++*(entry->rowid == NO_NUMBER ? &counts->added : &counts->updated);
        sql_bind_number(remove, 1, entry->rowid);
        if (entry->rowid == NO_NUMBER || sql_finish(cx, remove)) insert_entry(import, insert, id);
    }
    return !failed(cx);
}
