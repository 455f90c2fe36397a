/* concentration_report, write_report and plot_svg: their sources and options. */
#include "api/report_queries.h"
#include "base/file.h"
#include "base/sql.h"
#include "base/timestamp.h"
#include "source/windows.h"

#include <string.h>

enum { MOST_SOURCES = 16, SOURCE = 0, TITLE = 1 };

/* All but the first are options. */
static const Argument ARGUMENTS[] = {
    [SOURCE] = SOURCE_ARGUMENT,
    [TITLE] = {"title", ARGUMENT_TEXT, .required = false},
    SINCE_ARGUMENT,
    UNTIL_ARGUMENT,
    LABELS_ARGUMENT,
    {"balances", ARGUMENT_TEXT, .required = false},
    LEDGER_ARGUMENT,
    {"period", ARGUMENT_TEXT, .fallback = "week"},
    {"quorum", ARGUMENT_TOKENS, .required = false},
    {"proposal_threshold", ARGUMENT_TOKENS, .required = false},
    {"roles", ARGUMENT_CHOICE, .choices = "no|yes"},
    {"top_n", ARGUMENT_INTEGER, .fallback = "10000", .low = 1, .high = 4e9},
    SEED_ARGUMENT,
    {NULL},
};
enum { ARGUMENT_COUNT = COUNT_OF(ARGUMENTS) - 1 };

/* An argument's value for each source. */
typedef struct {
    size_t count; /* 0 if it was not given */
    bool is_list;
    const char *items[MOST_SOURCES];
} Values;

static bool read_values(Call *call, size_t argument, const char *text, Values *values) {
    const char *name = ARGUMENTS[argument].name;
    *values = (Values){1, argument != TITLE && text && text[strspn(text, " \t\n")] == '[', {text}};
    if (!values->is_list) return true;
    sqlite3_stmt *items =
        sql_prepare(call->cx, call->db,
                    "SELECT value FROM json_each(iif(json_valid(%Q), %Q, '[]'))", text, text);
    for (values->count = 0; sql_next(call->cx, items); values->count++) {
        if (values->count == MOST_SOURCES)
            return fail(call->cx, "%s lists more than %d items", name, MOST_SOURCES);
        values->items[values->count] = sql_column_text(call->cx, items, 0);
    }
    return values->count || fail(call->cx,
                                 "%s is %Q, but a list must be a JSON array with an item "
                                 "for each source, as in [\"a\", \"b\"]",
                                 name, text);
}

static bool refuse_option(Context *cx, const char *text) {
    Text keys = {.cx = cx};
    for (size_t i = TITLE; i < ARGUMENT_COUNT; i++)
        text_add_item(&keys, ", ", "%s=", ARGUMENTS[i].name);
    return fail(cx, "unknown option '%!.100s'; each is its own 'key=value' argument, from %s", text,
                keys.chars);
}

static bool read_option(Call *call, const char *text, Values given[ARGUMENT_COUNT]) {
    const char *key = text, *equals = strchr(text, '=');
    if (!equals) return refuse_option(call->cx, text);
    const char *value = equals + 1;
    size_t key_size = equals - key, size = strlen(value), i = TITLE;
    text_trim(&key, &key_size);
    text_trim(&value, &size);
    while (i < ARGUMENT_COUNT && !text_equals(key, key_size, ARGUMENTS[i].name)) i++;
    if (i == ARGUMENT_COUNT) return refuse_option(call->cx, text);
    const char *name = ARGUMENTS[i].name;
    if (!size) return fail(call->cx, "the option %s= needs a value", name);
    if (given[i].count) return fail(call->cx, "the option %s= is given twice", name);
    if (!read_values(call, i, text_format(call->cx, "%.*s", (int)size, value), &given[i]))
        return false;
    return !given[i].is_list || given[i].count == given[SOURCE].count ||
           fail(call->cx, "%s= lists %d values for %d sources; give one for each, or one for all",
                name, (int)given[i].count, (int)given[SOURCE].count);
}

/* Binds the call's arguments for one of the sources. */
static bool bind_subject(Call *call, const Values *given, size_t subject) {
    Text list = {.cx = call->cx};
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        text_add_item(&list, ", ", "%Q", given[i].items[given[i].is_list ? subject : 0]);
    sqlite3_stmt *row = sql_prepare(call->cx, call->db, "SELECT %s", list.chars);
    if (!sql_next(call->cx, row)) return false;
    sqlite3_value *values[ARGUMENT_COUNT];
    for (int i = 0; i < ARGUMENT_COUNT; i++) values[i] = sqlite3_column_value(row, i);
    return call_bind(call, ARGUMENTS, ARGUMENT_COUNT, values);
}

/* A mistake in these would otherwise pass for something that the data cannot support. */
static bool check_options(Call *call) {
    Period period;
    if (argument_given(call, "proposal_threshold") && !argument_given(call, "quorum"))
        return fail(call->cx, "proposal_threshold= needs quorum= as well");
    if (argument_real(call, "quorum") == 0)
        return fail(call->cx, "quorum must be more than 0 tokens");
    return period_parse(call->cx, argument_text(call, "period"), &period);
}

static const char *choice_words(const Call *call) {
    static const char *const CHOICES[] = {"since", "until", "labels", "balances", "ledger"};
    Text words = {.cx = call->cx};
    for (size_t i = 0; i < COUNT_OF(CHOICES); i++) {
        const char *text = argument_text(call, CHOICES[i]);
        int64_t time = argument_integer(call, CHOICES[i]);
        if (text)
            text_add_item(&words, ", ", "%s = %s", CHOICES[i],
                          time == NO_NUMBER ? text : time_words(call->cx, time));
    }
    return words.chars;
}

/* A source that comes twice, with different dates say, is numbered. */
static const char *subject_name(Call *call, const Values *sources, size_t subject) {
    const char *name = sources->items[subject];
    for (size_t i = 0; i < sources->count; i++)
        if (i != subject && sqlite3_stricmp(sources->items[i], name) == 0)
            return text_format(call->cx, "%s (%d)", name, (int)subject + 1);
    return name;
}

static const char *text_of(Call *call, sqlite3_value *value) {
    if (sqlite3_value_type(value) == SQLITE_NULL) return NULL;
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text) context_fail(call->cx, SQLITE_NOMEM, "out of memory");
    return text;
}

/* `values` are the source, `skipped` others, and then options, among which NULLs are ignored. */
static bool gather(Call *call, int count, sqlite3_value **values, int skipped, unsigned queries,
                   Report *report) {
    Values given[ARGUMENT_COUNT] = {{0}};
    if (!read_values(call, SOURCE, count ? text_of(call, values[0]) : NULL, &given[SOURCE]))
        return false;
    for (int i = 1 + skipped; i < count; i++) {
        const char *option = text_of(call, values[i]);
        if (option && !read_option(call, option, given)) return false;
    }
    size_t sources = given[SOURCE].count;
    *report =
        (Report){call->cx, given[TITLE].items[0], sources, NEW_ZEROED(call->cx, Subject, sources)};
    for (size_t i = 0; i < sources; i++) {
        if (failed(call->cx) || !bind_subject(call, given, i) || !check_options(call)) return false;
        Subject *subject = &report->subjects[i];
        *subject =
            (Subject){subject_name(call, &given[SOURCE], i), choice_words(call),
                      argument_text(call, "period"), .quorum = argument_real(call, "quorum")};
        report_query(call, queries, subject);
    }
    return !failed(call->cx);
}

static bool make_page(Call *call, int count, sqlite3_value **values, int skipped, Text *html) {
    Report report;
    if (gather(call, count, values, skipped, ~0U, &report)) report_page(&report, html);
    return !failed(call->cx);
}

static void return_text(sqlite3_context *sql, const Text *text) {
    if (!failed(text->cx))
        sqlite3_result_text64(sql, text->chars, text->size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void concentration_report(sqlite3_context *sql, int count, sqlite3_value **values) {
    Call *call = call_begin(sql);
    if (!call) return;
    Text html = {.cx = call->cx};
    make_page(call, count, values, 0, &html);
    return_text(sql, &html);
    call_end(call, sql);
}

/* So that a slip, such as the name of the database or of an export, cannot replace it. */
static bool check_path(Call *call, const char *path) {
    if (sqlite3_strlike("%.html", path, 0) == 0 || sqlite3_strlike("%.htm", path, 0) == 0)
        return true;
    return fail(call->cx, "path is %Q, but must end in .html", path);
}

static void write_report(sqlite3_context *sql, int count, sqlite3_value **values) {
    static const Argument LEADING[] = {
        SOURCE_ARGUMENT, {"path", ARGUMENT_TEXT, "the file to write", .required = true}, {NULL}};
    Call *call = call_begin(sql);
    if (!call) return;
    Text html = {.cx = call->cx};
    const char *path =
        call_bind(call, LEADING, MIN(count, 2), values) ? argument_text(call, "path") : NULL;
    if (path && check_path(call, path) && make_page(call, count, values, 1, &html) &&
        file_replace(call->cx, path, &html))
        sqlite3_result_text(sql, path, -1, SQLITE_TRANSIENT);
    call_end(call, sql);
}

static void plot_svg(sqlite3_context *sql, int count, sqlite3_value **values) {
    static const Argument LEADING[] = {
        SOURCE_ARGUMENT,
        {"kind", ARGUMENT_CHOICE, PLOT_KINDS, .choices = PLOT_KINDS, .required = true},
        {NULL}};
    Call *call = call_begin(sql);
    if (!call) return;
    Text svg = {.cx = call->cx};
    Report report;
    const char *kind =
        call_bind(call, LEADING, MIN(count, 2), values) ? argument_text(call, "kind") : NULL;
    if (kind && gather(call, count, values, 1, plot_queries(kind), &report)) {
        report_plot(&report, kind, &svg);
        return_text(sql, &svg);
    }
    call_end(call, sql);
}

static const SqlFunction FUNCTIONS[] = {
    {"concentration_report",
     "One self-contained HTML page on a source, or on a JSON array of them. The options are title, "
     "since, until, labels, balances, ledger, period, quorum, proposal_threshold, roles, top_n and "
     "seed.",
     "SELECT length(concentration_report('sample', 'quorum=350000'))", "source [, 'key=value'...]",
     1, -1, EFFECT_READS, .scalar = concentration_report},
    {"write_report", "Writes that page to an .html file, all or nothing, and gives its path.",
     "SELECT write_report('sample', 'report.html')", "source, path [, 'key=value'...]", 2, -1,
     EFFECT_WRITES, .scalar = write_report},
    {"plot_svg",
     "One of the page's figures as SVG: balance_curve, flow_curve, lorenz, series, activity, "
     "benchmarks, fund_flow, degrees or communities.",
     "SELECT length(plot_svg('sample', 'lorenz'))", "source, kind [, 'key=value'...]", 2, -1,
     EFFECT_READS, .scalar = plot_svg},
    {NULL},
};

const FunctionGroup REPORT_FUNCTIONS = {"Report", .functions = FUNCTIONS};
