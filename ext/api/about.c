/* The extension about itself: its version, its settings and its functions. */
#include "api/connection.h"
#include "api/result.h"
#include "base/parallel.h"
#include "base/text.h"
#include "chainconc.h"

#include <math.h>

/* The type of the pointer by which a handler reaches a connection's settings. */
static const char LISTENER[] = "chainconc_listener";

const char *chainconc_version(void) {
    return CHAINCONC_VERSION;
}

int chainconc_progress_handler(sqlite3 *db, chainconc_progress *handler, void *arg) {
    if (!sqlite3_api) return SQLITE_MISUSE;
    sqlite3_stmt *statement;
    int code =
        sqlite3_prepare_v2(db, "SELECT chainconc_config('progress', ?)", -1, &statement, NULL);
    if (code != SQLITE_OK) return code;
    Listener listener = {handler, arg};
    sqlite3_bind_pointer(statement, 1, &listener, LISTENER, NULL);
    sqlite3_step(statement);
    return sqlite3_finalize(statement);
}

static void version(sqlite3_context *sql, int count, sqlite3_value **values) {
    (void)count, (void)values;
    sqlite3_result_text(sql, CHAINCONC_VERSION, -1, SQLITE_STATIC);
}

static void configure(Call *call, sqlite3_context *sql, int count, sqlite3_value **values) {
    enum { THREADS, PROGRESS };
    Argument arguments[] = {{"key", ARGUMENT_CHOICE, "threads or progress",
                             .choices = "threads|progress", .required = true},
                            {"threads", ARGUMENT_INTEGER, .low = 1, .high = MAX_THREADS},
                            {NULL}};
    if (!call_bind(call, arguments, 1, values)) return;
    int key = argument_choice(call, "key");
    if (key == PROGRESS)
        arguments[1] = (Argument){"progress", ARGUMENT_CHOICE, .choices = "0|1|off|on"};
    if (!call_bind(call, arguments, count, values)) return;
    Connection *connection = call->connection;
    const Listener *listener = sqlite3_value_pointer(values[count - 1], LISTENER);
    if (listener) {
        connection->listener = *listener;
        connection->progress = listener->handler != NULL;
    }
    if (argument_given(call, "progress"))
        connection->progress = argument_choice(call, "progress") % 2;
    if (argument_given(call, "threads") && sqlite3_threadsafe())
        connection->threads = (int)argument_integer(call, "threads");
    sqlite3_result_int(sql, key == THREADS ? connection->threads : connection->progress);
}

static void config(sqlite3_context *sql, int count, sqlite3_value **values) {
    Call *call = call_begin(sql);
    if (!call) return;
    configure(call, sql, count, values);
    call_end(call, sql);
}

static void add_member(Text *json, const char *before, const char *key, const char *value) {
    text_add(json, "%s\"%s\":", before, key);
    text_add_json(json, value);
}

static const char *default_of(Context *cx, const Argument *argument) {
    if (argument->fallback || !argument->choices || argument->required) return argument->fallback;
    return text_format(cx, "%.*s", (int)strcspn(argument->choices, "|"), argument->choices);
}

static void describe_arguments(Call *call, const Argument *arguments, Text *details) {
    Text list = {.cx = call->cx};
    for (const Argument *argument = arguments; argument && argument->name; argument++) {
        const char *fallback = default_of(call->cx, argument);
        text_add_item(&list, ", ", fallback ? "%s = %s" : "%s", argument->name, fallback);
        add_member(details, argument == arguments ? "{" : ",{", "name", argument->name);
        add_member(details, ",", "default", fallback);
        add_member(details, ",", "choices", argument->choices);
        add_member(details, ",", "description", argument->help);
        text_add(details, ",\"required\":%s}", argument->required ? "true" : "false");
    }
    put_text(call, "arguments", list.chars ? list.chars : "");
}

static void describe_columns(Call *call, const Column *columns, Text *details) {
    Text list = {.cx = call->cx};
    for (const Column *column = columns; column->name; column++) {
        text_add_item(&list, ", ", "%s", column->name);
        add_member(details, column == columns ? "{" : ",{", "name", column->name);
        add_member(details, ",", "description", column->help);
        text_add(details, "}");
    }
    put_text(call, "columns", list.chars);
}

static void add_entry(Call *call, const char *topic, const char *name, const char *kind,
                      const char *description, const char *example) {
    result_add_row(call);
    put_text(call, "topic", topic);
    put_text(call, "name", name);
    put_text(call, "kind", kind);
    put_text(call, "description", description);
    put_text(call, "example", example);
}

static void help(Call *call) {
    for (const FunctionGroup *const *group = FUNCTION_GROUPS; *group; group++) {
        const char *topic = (*group)->topic;
        for (const TableFunction *table = (*group)->tables; table && table->name; table++) {
            add_entry(call, topic, table->name, "table", table->help, table->example);
            Text details = {.cx = call->cx};
            text_add(&details, "{\"arguments\":[");
            describe_arguments(call, table->arguments, &details);
            text_add(&details, "],\"columns\":[");
            describe_columns(call, table->columns, &details);
            text_add(&details, "]}");
            put_text(call, "details", details.chars);
        }
        for (const SqlFunction *f = (*group)->functions; f && f->name; f++) {
            const char *kind = f->scalar ? "scalar" : f->inverse ? "window" : "aggregate";
            add_entry(call, topic, f->name, kind, f->help, f->example);
            put_text(call, "arguments", f->signature);
        }
    }
}

static const Column HELP_COLUMNS[] = {
    {"name", COLUMN_TEXT, "the function"},
    {"kind", COLUMN_TEXT,
     "table, scalar, aggregate, or window (an aggregate that also takes OVER)"},
    {"topic", COLUMN_TEXT, "the group that it belongs to"},
    {"arguments", COLUMN_TEXT, "in order, with their defaults"},
    {"columns", COLUMN_TEXT, "of a table function"},
    {"description", COLUMN_TEXT, "what it gives"},
    {"example", COLUMN_TEXT, "a statement that uses it"},
    {"details", COLUMN_TEXT, "JSON that describes each argument and column of a table function"},
    {NULL},
};

static const TableFunction TABLES[] = {
    {"chainconc_help", "Every function, with its arguments, defaults, columns and an example.",
     "SELECT name, arguments FROM chainconc_help WHERE name LIKE 'spec%'", .columns = HELP_COLUMNS,
     .run = help},
    {NULL},
};

static const SqlFunction FUNCTIONS[] = {
    {"chainconc_version", "The extension's version.", "SELECT chainconc_version()", "", 0, 0,
     EFFECT_NONE, .scalar = version},
    {"chainconc_config",
     "Reads or sets an option of this connection: threads (default: the processors, up to 8), or "
     "progress (a bar during long calls; default: on if standard error is a terminal).",
     "SELECT chainconc_config('threads', 1)", "key [, value]", 1, 2, EFFECT_WRITES,
     .scalar = config},
    {NULL},
};

const FunctionGroup ABOUT_FUNCTIONS = {"The extension", TABLES, FUNCTIONS};
