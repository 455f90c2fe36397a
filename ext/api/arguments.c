/* Checks arguments against their declarations. */
#include "api/call_internal.h"
#include "base/decimal.h"
#include "base/sql.h"
#include "base/text.h"
#include "base/timestamp.h"

#include <math.h>

static const ArgumentValue ABSENT = {.integer = NO_NUMBER, .real = NAN};

int argument_count(const Argument *arguments) {
    int count = 0;
    while (arguments && arguments[count].name) count++;
    return count;
}

static bool read_choice(Context *cx, const Argument *argument, ArgumentValue *value) {
    const char *given = value->text;
    size_t given_size = given ? strlen(given) : 0;
    text_trim(&given, &given_size);
    Text all = {.cx = cx};
    value->integer = 0;
    for (const char *at = argument->choices; *at; value->integer++) {
        size_t size = strcspn(at, "|");
        if (!given || (size == given_size && sqlite3_strnicmp(at, given, (int)size) == 0))
            return (value->text = text_format(cx, "%.*s", (int)size, at)) != NULL;
        text_add_item(&all, ", ", "%.*s", (int)size, at);
        at += size + (at[size] == '|');
    }
    return fail(cx, "%s is %Q, but must be one of: %s", argument->name, value->text, all.chars);
}

static bool read_number(Context *cx, const Argument *argument, ArgumentValue *value) {
    size_t size = strlen(value->text);
    Decimal decimal;
    if (decimal_scan(value->text, size, &decimal)) value->real = decimal_to_double(&decimal);
    bool whole = argument->type == ARGUMENT_INTEGER;
    if (!isfinite(value->real) || (whole && !integer_parse(value->text, size, &value->integer)))
        return fail(cx, "%s is %Q, but must be a %snumber", argument->name, value->text,
                    whole ? "whole " : "");
    bool limited = argument->low != 0 || argument->high != 0;
    double high = limited ? argument->high : INFINITY;
    if (!limited && argument->type != ARGUMENT_TOKENS) return true;
    if (value->real >= argument->low && value->real <= high) return true;
    if (high >= 0x1p62)
        return fail(cx, "%s is %s, but must be at least %.15g", argument->name, value->text,
                    argument->low);
    return fail(cx, "%s is %s, but must be from %.15g to %.15g", argument->name, value->text,
                argument->low, high);
}

/* Every type is checked as text, so that a default and a passed value go the same way. */
static bool keep_passed(Context *cx, sqlite3_value *passed, ArgumentValue *value) {
    value->passed = sql_keep(cx, passed);
    if (!value->passed) return false;
    char real[REAL_TEXT_SIZE];
    switch (sqlite3_value_type(passed)) {
    case SQLITE_BLOB: value->text = "(a BLOB)"; break;
    case SQLITE_INTEGER: value->text = text_format(cx, "%lld", sqlite3_value_int64(passed)); break;
    case SQLITE_FLOAT:
        real_format(sqlite3_value_double(passed), real);
        value->text = text_copy(cx, real);
        break;
    default: value->text = (const char *)sqlite3_value_text(value->passed);
    }
    return value->text || fail_with(cx, SQLITE_NOMEM, "out of memory");
}

/* Numbers that are meant as something else would pass for times long before any ledger, and so
 * select everything or nothing. */
static bool read_time(Context *cx, const Argument *argument, ArgumentValue *value) {
    size_t size = strlen(value->text);
    bool is_number = strspn(value->text, "0123456789") == size;
    if (is_number && size == 4 && value->passed &&
        sqlite3_value_type(value->passed) == SQLITE_INTEGER)
        return fail(cx, "%s is the number %s; put a date or a year in quotes, as in '2026-04-01'",
                    argument->name, value->text);
    if (is_number && size == 8)
        return fail(cx,
                    "%s is %s, which as Unix seconds is before 1974; give a time such as "
                    "'2026-04-01', not a block number or a date without dashes",
                    argument->name, value->text);
    return time_parse(value->text, size, &value->integer) ||
           fail(cx, "%s is %Q, but must be Unix seconds or ISO text such as '2026-04-01 12:00'",
                argument->name, value->text);
}

static bool bind_one(Context *cx, const Argument *argument, sqlite3_value *passed,
                     ArgumentValue *value) {
    *value = ABSENT;
    value->text = argument->fallback;
    if (passed && sqlite3_value_type(passed) != SQLITE_NULL && !keep_passed(cx, passed, value))
        return false;
    if (!value->text && argument->required)
        return fail(cx, "%s is required: %s", argument->name, argument->help);
    if (argument->type == ARGUMENT_CHOICE) return read_choice(cx, argument, value);
    if (!value->text || argument->type == ARGUMENT_TEXT) return true;
    return (argument->type == ARGUMENT_TIME ? read_time : read_number)(cx, argument, value);
}

bool call_bind(Call *call, const Argument *arguments, int count, sqlite3_value **values) {
    int declared = argument_count(arguments);
    if (count > declared) return fail(call->cx, "takes at most %d arguments", declared);
    ArgumentValue *bound = NEW(call->cx, ArgumentValue, declared);
    for (int i = 0; bound && i < declared; i++)
        if (!bind_one(call->cx, &arguments[i], i < count ? values[i] : NULL, &bound[i]))
            return false;
    call->arguments = bound ? arguments : NULL;
    call->values = bound;
    return !failed(call->cx);
}

static const ArgumentValue *find(const Call *call, const char *name) {
    for (int i = 0; call->arguments && call->arguments[i].name; i++)
        if (strcmp(call->arguments[i].name, name) == 0) return &call->values[i];
    return &ABSENT;
}

bool argument_given(const Call *call, const char *name) {
    return find(call, name)->passed != NULL;
}

const char *argument_text(const Call *call, const char *name) {
    return find(call, name)->text;
}

int argument_choice(const Call *call, const char *name) {
    return (int)MAX(find(call, name)->integer, 0);
}

bool argument_is(const Call *call, const char *name, const char *choice) {
    const char *text = argument_text(call, name);
    return text && sqlite3_stricmp(text, choice) == 0;
}

int64_t argument_integer(const Call *call, const char *name) {
    return find(call, name)->integer;
}

double argument_real(const Call *call, const char *name) {
    return find(call, name)->real;
}

sqlite3_value *argument_value(const Call *call, const char *name) {
    return find(call, name)->passed;
}
