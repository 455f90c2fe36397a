#include "api/file_arguments.h"

#include "base/sort.h"
#include "base/sql_value.h"
#include "source/relation.h"

#include <unistd.h>

typedef struct {
    BlockTimes table;
    size_t block_capacity, time_capacity;
} BlockList;

static bool add_block(Context *cx, BlockList *list, int64_t block, int64_t time) {
    BlockTimes *table = &list->table;
    if (block == NO_NUMBER || time == NO_NUMBER) return true;
    if (!RESERVE(cx, table->blocks, list->block_capacity, table->count + 1) ||
        !RESERVE(cx, table->times, list->time_capacity, table->count + 1))
        return false;
    table->blocks[table->count] = integer_key(block);
    table->times[table->count++] = time;
    return true;
}

static bool read_block_row(Context *cx, const char *table, sqlite3_stmt *rows, BlockList *list) {
    sqlite3_value *block = sqlite3_column_value(rows, 0), *time = sqlite3_column_value(rows, 1);
    int64_t number, seconds;
    if (value_integer(sql_value(block), &number) && value_time(sql_value(time), &seconds))
        return add_block(cx, list, number, seconds);
    return fail(cx, "block_times: %s has %s and %s where a block number and a time belong", table,
                value_quoted(cx, sql_value(block)), value_quoted(cx, sql_value(time)));
}

static bool read_block_table(Context *cx, const Relation *relation, BlockList *list) {
    int count;
    const char **names = relation_columns(cx, relation, &count);
    Header header;
    Mapping mapping;
    if (!names || !header_from_names(cx, names, count, &header) ||
        !mapping_for_file(cx, relation->name, &header, &(ReadOptions){.subject = OF_BLOCKS},
                          &mapping))
        return false;
    const char *columns[] = {names[mapping.column[FIELD_BLOCK]], names[mapping.column[FIELD_TIME]]};
    sqlite3_stmt *rows = relation_select(cx, relation, columns, 2, 2);
    while (rows && sql_next(cx, rows))
        if (!read_block_row(cx, relation->name, rows, list)) return false;
    return !failed(cx);
}

static bool read_block_files(Context *cx, const char *pattern, BlockList *list) {
    const ReadOptions options = {.subject = OF_BLOCKS, .decimals = -1};
    if (!strpbrk(pattern, "*?[~") && access(pattern, F_OK) != 0)
        return fail(cx, "block_times: there is no table, view or file called %s", pattern);
    size_t count;
    const Location *files = locations_matching(cx, pattern, &count);
    for (size_t i = 0; files && i < count && !failed(cx); i++) {
        Context *scope = context_child(cx);
        Reader *reader = scope ? reader_open(scope, files[i], &options) : NULL;
        for (const Batch *batch; reader && (batch = reader_next(reader));)
            for (size_t row = 0; row < batch->count; row++)
                add_block(cx, list, batch->rows[row].block, batch->rows[row].time);
        context_free(scope);
    }
    return !failed(cx);
}

static const BlockTimes *load_block_times(Call *call, const char *name) {
    Context *cx = call->cx;
    BlockList *list = NEW_ZEROED(cx, BlockList, 1);
    if (!list) return NULL;
    Relation relation;
    if (relation_find(cx, call->db, name, &relation))
        read_block_table(cx, &relation, list);
    else if (!failed(cx))
        read_block_files(cx, name, list);
    BlockTimes *table = &list->table;
    table->places = NEW(cx, uint32_t, table->count);
    if (failed(cx)) return NULL;
    for (size_t i = 0; i < table->count; i++) table->places[i] = (uint32_t)i;
    return sort_items(cx, table->blocks, table->places, table->count) ? table : NULL;
}

static bool find_files(Context *cx, sqlite3_value *path, FileRequest *request) {
    int type = path ? sqlite3_value_type(path) : SQLITE_NULL;
    if (type == SQLITE_NULL)
        return fail(cx, "path is NULL; give a file's path, a pattern, or a BLOB of its bytes");
    if (type != SQLITE_BLOB) {
        const char *pattern = (const char *)sqlite3_value_text(path);
        if (!pattern) return fail_with(cx, SQLITE_NOMEM, "out of memory");
        request->pattern = pattern;
        request->files = locations_matching(cx, pattern, &request->file_count);
        return request->files;
    }
    Location *blob = NEW(cx, Location, 1);
    const void *bytes = sqlite3_value_blob(path);
    if (blob)
        *blob = (Location){"(blob)", bytes ? bytes : "", bytes ? sqlite3_value_bytes(path) : 0};
    request->files = blob;
    request->file_count = 1;
    return blob;
}

bool file_request_parse(Call *call, sqlite3_value *path, sqlite3_value **options, int count,
                        FileRequest *request) {
    ReadOptions *parsed = &request->options;
    parsed->decimals = -1;
    for (int i = 0; i < count; i++) {
        if (!options[i] || sqlite3_value_type(options[i]) == SQLITE_NULL) continue;
        const char *text = (const char *)sqlite3_value_text(options[i]);
        if (!text) return fail_with(call->cx, SQLITE_NOMEM, "out of memory");
        if (!options_add(call->cx, parsed, text)) return false;
    }
    if (parsed->block_times_name)
        parsed->block_times = load_block_times(call, parsed->block_times_name);
    return !failed(call->cx) && find_files(call->cx, path, request);
}
