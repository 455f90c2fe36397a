#include "source/relation.h"

#include "base/text.h"

#include <string.h>

/* Only a ledger has this column; another table that had it would lack the shadow tables. */
static bool is_ledger(Context *cx, const Relation *relation) {
    return sql_try(cx, relation->db, "SELECT t.ledger_internal FROM \"%w\".\"%w\" t",
                   relation->schema, relation->name) != NULL;
}

bool is_ledger_value(Context *cx, sqlite3_stmt *select, int column) {
    const char *origin =
        sqlite3_column_origin_name ? sqlite3_column_origin_name(select, column) : NULL;
    return origin && strcmp(origin, "value") == 0 &&
           is_ledger(cx, &(Relation){sqlite3_db_handle(select),
                                     sqlite3_column_database_name(select, column),
                                     .name = sqlite3_column_table_name(select, column)});
}

/* The lookup is left on its row, which holds that database at one state for the whole call. */
bool relation_find_in(Context *cx, sqlite3 *db, const char *schema, const char *name,
                      Relation *relation) {
    sqlite3_stmt *lookup =
        sql_prepare(cx, db,
                    "SELECT name, type = 'view', rootpage = 0 FROM \"%w\".sqlite_master "
                    "WHERE name = %Q COLLATE NOCASE AND type IN ('table', 'view')",
                    schema, name);
    if (!sql_next(cx, lookup)) return false;
    *relation = (Relation){db, text_copy(cx, schema), sql_column_text(cx, lookup, 0),
                           .is_view = sqlite3_column_int(lookup, 1)};
    if (failed(cx)) return false;
    if (relation->is_view || !sqlite3_column_int(lookup, 2)) return true;
    relation->is_ledger = is_ledger(cx, relation);
    return relation->is_ledger ||
           fail(cx, "%s is a virtual table but not a ledger; read it through a view", name);
}

bool relation_find(Context *cx, sqlite3 *db, const char *name, Relation *relation) {
    const char *schema, *found_in = NULL;
    for (int i = 0; (schema = sqlite3_db_name(db, i)); i++) {
        size_t size = strlen(schema);
        if (sqlite3_strnicmp(name, schema, (int)size) == 0 && name[size] == '.' &&
            relation_find_in(cx, db, schema, name + size + 1, relation))
            return true;
    }
    for (int i = 0; (schema = sqlite3_db_name(db, i)) && !failed(cx); i++) {
        if (!relation_find_in(cx, db, schema, name, relation)) continue;
        if (found_in)
            return fail(cx, "%s is in both %s and %s; say which, as in '%q.%q'", name, found_in,
                        schema, schema, name);
        found_in = schema;
    }
    return found_in && !failed(cx);
}

bool relation_require(Context *cx, sqlite3 *db, const char *argument, const char *name,
                      Relation *relation) {
    return relation_find(cx, db, name, relation) ||
           fail(cx, "%s: there is no ledger, table or view named %Q", argument, name);
}

bool relation_require_ledger(Context *cx, sqlite3 *db, const char *argument, const char *name,
                             Relation *relation) {
    return (relation_find(cx, db, name, relation) && relation->is_ledger) ||
           fail(cx,
                "%s: there is no ledger named %Q; make one with CREATE VIRTUAL TABLE name "
                "USING ledger(decimals=N)",
                argument, name);
}

/* A view's body keeps SQLite's own checks on the virtual tables that it uses. */
static sqlite3_stmt *select_from(Context *cx, const Relation *relation, const char *columns,
                                 const char *rest) {
    return (relation->is_view || relation->is_ledger ? sql_prepare : sql_prepare_plain)(
        cx, relation->db, "SELECT %s FROM \"%w\".\"%w\"%s", columns, relation->schema,
        relation->name, rest);
}

const char **relation_columns(Context *cx, const Relation *relation, int *count) {
    sqlite3_stmt *all = select_from(cx, relation, "*", "");
    *count = sqlite3_column_count(all);
    const char **names = NEW(cx, const char *, *count);
    for (int i = 0; names && i < *count; i++)
        if (!(names[i] = text_copy(cx, sqlite3_column_name(all, i))))
            context_fail(cx, SQLITE_NOMEM, "out of memory");
    return failed(cx) ? NULL : names;
}

static sqlite3_stmt *select_columns(Context *cx, const Relation *relation,
                                    const char *const *columns, int count, int required,
                                    const char *rest) {
    int present;
    const char **names = relation_columns(cx, relation, &present);
    Text list = {.cx = cx}, all = {.cx = cx};
    for (int i = 0; names && i < count; i++) {
        int found = columns[i] ? 0 : present;
        while (found < present && sqlite3_stricmp(names[found], columns[i]) != 0) found++;
        text_add_item(&list, ", ", found < present ? "\"%w\"" : "NULL", columns[i]);
        if (found < present || i >= required) continue;
        for (int name = 0; name < present; name++) text_add_item(&all, ", ", "%s", names[name]);
        context_fail(cx, SQLITE_ERROR, "%s has no column %s; it has %s", relation->name, columns[i],
                     all.chars);
    }
    return failed(cx) ? NULL : select_from(cx, relation, list.chars, rest);
}

sqlite3_stmt *relation_select(Context *cx, const Relation *relation, const char *const *columns,
                              int count, int required) {
    return select_columns(cx, relation, columns, count, required, "");
}

sqlite3_stmt *relation_select_row(Context *cx, const Relation *table, const char *const *columns,
                                  int count, int required) {
    return select_columns(cx, table, columns, count, required, " WHERE _rowid_ = ?1");
}
