#include "api/call_internal.h"
#include "api/connection.h"
#include "source/open.h"

enum { DEEPEST_NESTING = 12 };

Call *call_new(Connection *connection, sqlite3 *db, const char *name) {
    Context *cx = connection_context(connection, db);
    Call *call = cx ? NEW(cx, Call, 1) : NULL;
    if (!call) {
        context_free(cx);
        return NULL;
    }
    *call = (Call){cx, db, connection, name, .nested = true};
    if (!connection->depth) connection->tables = &call->tables;
    if (++connection->depth > DEEPEST_NESTING)
        context_fail(cx, SQLITE_ERROR,
                     "calls are nested more than %d deep; does a view name itself?",
                     DEEPEST_NESTING);
    return call;
}

void call_leave(Call *call) {
    context_pause(call->cx);
    call->connection->depth -= call->nested;
    call->nested = false;
    if (!call->connection->depth) call->connection->tables = NULL;
}

void call_free(void *arg) {
    Call *call = arg;
    if (!call) return;
    if (call->nested) call_leave(call);
    table_cache_clear(&call->tables);
    context_free(call->cx);
}

char *call_error(const Call *call) {
    const char *message = context_message(call->cx);
    size_t length = strlen(call->name);
    bool named = strncmp(message, call->name, length) == 0 && message[length] == ':';
    return named ? sqlite3_mprintf("%s", message) : sqlite3_mprintf("%s: %s", call->name, message);
}

const SqlFunction *sql_function(sqlite3_context *sql) {
    return ((const Registration *)sqlite3_user_data(sql))->declaration;
}

Call *call_begin(sqlite3_context *sql) {
    const Registration *registration = sqlite3_user_data(sql);
    Call *call =
        call_new(registration->connection, sqlite3_context_db_handle(sql), sql_function(sql)->name);
    if (!call) {
        sqlite3_result_error_nomem(sql);
    } else if (failed(call->cx)) {
        call_end(call, sql);
        return NULL;
    }
    return call;
}

bool call_report(Call *call, sqlite3_context *sql) {
    call_leave(call);
    if (!failed(call->cx)) return true;
    char *message = call_error(call);
    if (message && context_code(call->cx) != SQLITE_NOMEM) {
        sqlite3_result_error(sql, message, -1);
        sqlite3_result_error_code(sql, context_code(call->cx));
    } else {
        sqlite3_result_error_nomem(sql);
    }
    sqlite3_free(message);
    return false;
}

void call_end(Call *call, sqlite3_context *sql) {
    call_report(call, sql);
    call_free(call);
}

Source *call_source(Call *call, unsigned columns) {
    if (argument_given(call, "since") || argument_given(call, "until")) columns |= WITH_TIME;
    if (argument_given(call, "min_amount")) columns |= WITH_VALUE;
    TableCache *shared = call->connection->tables;
    SourceRequest request = {argument_text(call, "source"), argument_text(call, "ledger"),
                             argument_text(call, "balances"), columns,
                             shared ? shared : &call->tables};
    return call->source = source_open(call->cx, call->db, &request);
}

bool call_selection(Call *call, Selection *selection) {
    *selection = (Selection){.since = argument_integer(call, "since"),
                             .until = argument_integer(call, "until")};
    if (selection->until != NO_NUMBER && selection->since >= selection->until)
        return fail(call->cx, "since must be earlier than until");
    if (!source_require_whole_days(call->source, selection->since, "since") ||
        !source_require_whole_days(call->source, selection->until, "until"))
        return false;
    const char *tokens = argument_text(call, "min_amount");
    if (tokens) selection->min_value = source_units(call->source, tokens);
    return !failed(call->cx);
}
