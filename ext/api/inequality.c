/* Aggregates and window functions of one column of amounts, and exact_sum. */
#include "api/aggregate.h"
#include "measure/bands.h"
#include "measure/frame.h"

#include <float.h>
#include <string.h>

typedef enum {
    GINI,
    HHI,
    NAKAMOTO,
    NAKAMOTO_AT,
    TOP_K_SHARE,
    TOP_PCT_SHARE,
    THEIL,
    SHANNON_ENTROPY,
    ATKINSON,
    QUANTILE,
    STATISTICS
} Statistic;

/* The second argument of each statistic, in a list of its own. */
static const Argument SETTINGS[STATISTICS][2] = {
    [NAKAMOTO] = {{"share", ARGUMENT_REAL, .fallback = "0.5", .high = 1}},
    [NAKAMOTO_AT] = {{"amount", ARGUMENT_TOKENS, "the sum to reach", .required = true}},
    [TOP_K_SHARE] = {{"k", ARGUMENT_INTEGER, "a number of rows", .low = 1, .high = INFINITY,
                      .required = true}},
    [TOP_PCT_SHARE] = {{"percent", ARGUMENT_REAL, "up to 100", .high = 100, .required = true}},
    [ATKINSON] = {{"epsilon", ARGUMENT_REAL, "such as 0.5", .high = 100, .required = true}},
    [QUANTILE] = {{"p", ARGUMENT_REAL, "0.5 for the median", .high = 1, .required = true}},
};

typedef struct {
    Aggregate aggregate;
    Statistic statistic;
    bool exact; /* counts rows, so every digit matters */
    bool answered;
    double answer;
    Number setting;
    Frame frame;
} Measure;

static bool read_setting(Measure *measure, sqlite3_value *value) {
    Call *call = measure->aggregate.call;
    const Argument *argument = SETTINGS[measure->statistic];
    if (!argument->name) return true;
    if (!bind_setting(&measure->aggregate, argument, value)) return false;
    if (argument->type == ARGUMENT_TOKENS) {
        measure->setting.digits = argument_text(call, argument->name);
        Decimal decimal = number_decimal(measure->setting, NULL);
        measure->setting.value = decimal_to_double(&decimal);
        return isfinite(measure->setting.value) || refuse_value(call, value, "is not finite");
    }
    measure->setting.value = argument->type == ARGUMENT_INTEGER
                                 ? (double)argument_integer(call, argument->name)
                                 : argument_real(call, argument->name);
    bool is_part = measure->statistic == NAKAMOTO || measure->statistic == TOP_PCT_SHARE;
    return !is_part || measure->setting.value > 0 ||
           fail(call->cx, "%s must be above 0", argument->name);
}

static bool start_measure(Measure *measure, Statistic statistic, sqlite3_value *setting) {
    measure->statistic = statistic;
    measure->exact = statistic == NAKAMOTO || statistic == NAKAMOTO_AT;
    if (!read_setting(measure, setting)) return false;
    Term term = {TERM_NONE, measure->setting.value};
    if (statistic == HHI) term.kind = TERM_SQUARE;
    if (statistic == THEIL || statistic == SHANNON_ENTROPY) term.kind = TERM_ENTROPY;
    if (statistic == ATKINSON) term.kind = TERM_ATKINSON;
    frame_start(&measure->frame, measure->aggregate.call->cx, term);
    return true;
}

static inline bool change_frame(Measure *measure, sqlite3_value *value, bool adding) {
    Call *call = measure->aggregate.call;
    int type = sqlite3_value_type(value);
    Number number;
    if (type == SQLITE_NULL) return true;
    if (!read_number(call, value, type, &number)) return false;
    if (number.value < 0 && measure->statistic != QUANTILE)
        return refuse_value(call, value, "is negative; leave such rows out with WHERE");
    if (!measure->exact)
        number.digits = NULL;
    else if (type == SQLITE_INTEGER && number.value >= 0x1p53)
        number.digits = (const char *)sqlite3_value_text(value);
    measure->answered = false;
    return adding ? frame_add(&measure->frame, number) : frame_remove(&measure->frame, number);
}

static void measure_step(sqlite3_context *sql, int count, sqlite3_value **values) {
    bool is_new;
    Measure *measure = aggregate_begin(sql, sizeof *measure, &is_new);
    if (!measure) return;
    sqlite3_value *setting = count > 1 ? values[1] : NULL;
    bool ready = is_new ? start_measure(measure, sql_function(sql)->variant, setting)
                        : !setting || check_setting(&measure->aggregate, setting);
    if (!ready || !change_frame(measure, values[0], true))
        call_report(measure->aggregate.call, sql);
}

static void measure_inverse(sqlite3_context *sql, int count, sqlite3_value **values) {
    (void)count;
    Measure *measure = aggregate_state(sql);
    if (measure && !change_frame(measure, values[0], false))
        call_report(measure->aggregate.call, sql);
}

static double rows_reaching(Measure *measure, long double total) {
    if (measure->setting.value == 0) return 0;
    Quorum quorum = {measure->setting, measure->statistic == NAKAMOTO};
    size_t rows = frame_count_reaching(&measure->frame, quorum, total);
    return rows == SIZE_MAX ? NAN : (double)rows;
}

static double top_share(Measure *measure, long double total) {
    double all = (double)measure->frame.count, rows = measure->setting.value;
    /* 1.1% of 1,000 rows is 11, though the product rounds to a little more. */
    if (measure->statistic == TOP_PCT_SHARE) rows = ceil(rows * all / 100 * (1 - 2 * DBL_EPSILON));
    if (rows >= all) return 1;
    return (double)(frame_top_sum(&measure->frame, (size_t)fmax(rows, 1)) / total);
}

static double atkinson(Measure *measure, const Summary *summary) {
    double index = summary_atkinson(summary, measure->setting.value);
    if (isnan(index))
        context_fail(measure->aggregate.call->cx, SQLITE_ERROR,
                     "epsilon is too large for values of this size; scale them towards 1");
    return index;
}

static double compute(Measure *measure) {
    if (measure->frame.count == 0) return NAN;
    if (measure->statistic == QUANTILE)
        return frame_quantile(&measure->frame, measure->setting.value);
    Summary summary = frame_summary(&measure->frame, measure->statistic == GINI);
    if (summary.total == 0) return NAN;
    switch (measure->statistic) {
    case GINI: return summary_gini(&summary);
    case HHI: return summary_hhi(&summary);
    case THEIL: return summary_theil(&summary);
    case SHANNON_ENTROPY: return summary_entropy(&summary);
    case ATKINSON: return atkinson(measure, &summary);
    case TOP_K_SHARE:
    case TOP_PCT_SHARE: return top_share(measure, summary.total);
    default: return rows_reaching(measure, summary.total);
    }
}

static void measure_value(sqlite3_context *sql) {
    Measure *measure = aggregate_state(sql);
    if (!measure) return;
    if (!measure->answered) measure->answer = compute(measure);
    measure->answered = true;
    if (!call_report(measure->aggregate.call, sql) || isnan(measure->answer)) return;
    if (measure->exact)
        sqlite3_result_int64(sql, (int64_t)measure->answer);
    else
        sqlite3_result_double(sql, measure->answer);
}

static void measure_final(sqlite3_context *sql) {
    measure_value(sql);
    aggregate_end(sql);
}

/* One limb more than a Sum, so that no count of rows can overflow it. */
enum { TOTAL_LIMBS = WIDE_LIMBS + 1 };

typedef struct {
    Aggregate aggregate;
    uint64_t limbs[TOTAL_LIMBS];
    int64_t count;
} Total;

static bool read_whole(Call *call, sqlite3_value *value, uint64_t *magnitude, bool *negative) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_FLOAT) {
        double real = sqlite3_value_double(value);
        if (real != floor(real) || fabs(real) >= 0x1p53)
            return refuse_value(
                call, value,
                "is a REAL and may be rounded; pass integer text, such as value or '-' || value");
    }
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
        int64_t integer = sqlite3_value_int64(value);
        *negative = integer < 0;
        magnitude[0] = *negative ? -(uint64_t)integer : (uint64_t)integer;
        return true;
    }
    Decimal decimal;
    if (!read_decimal(call, value, &decimal)) return false;
    *negative = decimal.negative;
    ParseResult result = decimal_to_words(&decimal, 0, magnitude, WIDE_LIMBS);
    if (result == PARSE_TOO_LARGE) return refuse_value(call, value, "does not fit in 320 bits");
    return result == PARSE_OK || refuse_value(call, value, parse_problem(result));
}

static void change_total(sqlite3_context *sql, sqlite3_value *value, int rows) {
    bool is_new, negative = false;
    uint64_t magnitude[TOTAL_LIMBS] = {0};
    if (sqlite3_value_type(value) == SQLITE_NULL) return;
    Total *total = aggregate_begin(sql, sizeof *total, &is_new);
    if (!total) return;
    if (!read_whole(total->aggregate.call, value, magnitude, &negative)) {
        call_report(total->aggregate.call, sql);
        return;
    }
    (negative == (rows < 0) ? wide_add : wide_subtract)(total->limbs, magnitude, TOTAL_LIMBS);
    total->count += rows;
}

static void total_step(sqlite3_context *sql, int count, sqlite3_value **values) {
    (void)count;
    change_total(sql, values[0], 1);
}

static void total_inverse(sqlite3_context *sql, int count, sqlite3_value **values) {
    (void)count;
    change_total(sql, values[0], -1);
}

static void total_value(sqlite3_context *sql) {
    Total *total = aggregate_state(sql);
    if (!total || total->count == 0) return;
    Call *call = total->aggregate.call;
    if (total->limbs[WIDE_LIMBS] != -(uint64_t)sum_is_negative(total->limbs, WIDE_LIMBS))
        context_fail(call->cx, SQLITE_ERROR, "the sum does not fit in 320 bits");
    if (!call_report(call, sql)) return;
    char text[SUM_TEXT_SIZE];
    size_t size = sum_format(total->limbs, WIDE_LIMBS, 0, text);
    sqlite3_result_text(sql, text, (int)size, SQLITE_TRANSIENT);
}

static void total_final(sqlite3_context *sql) {
    total_value(sql);
    aggregate_end(sql);
}

static void name_band(sqlite3_context *sql, int count, sqlite3_value **values) {
    static const Argument ARGUMENTS[] = {{"hhi", ARGUMENT_REAL, .high = 10000},
                                         {"year", ARGUMENT_CHOICE, .choices = "2023|2010"},
                                         {0}};
    Call *call = call_begin(sql);
    if (!call) return;
    if (call_bind(call, ARGUMENTS, count, values)) {
        int year = argument_choice(call, "year") == 0 ? 2023 : 2010;
        sqlite3_result_text(sql, hhi_band(argument_real(call, "hhi"), year), -1, SQLITE_STATIC);
    }
    call_end(call, sql);
}

#define MEASURE(statistic, fewest, most)                                                           \
    fewest, most, .step = measure_step, .inverse = measure_inverse, .value = measure_value,        \
                  .final = measure_final, .variant = statistic
#define OF_BALANCES " FROM ledger_balances('sample')"

static const SqlFunction FUNCTIONS[] = {
    {"gini", "The Gini coefficient, from 0 (equal) towards 1", "SELECT gini(balance)" OF_BALANCES,
     "x", MEASURE(GINI, 1, 1)},
    {"hhi", "The Herfindahl-Hirschman index, from 0 to 10,000", "SELECT hhi(balance)" OF_BALANCES,
     "x", MEASURE(HHI, 1, 1)},
    {"hhi_band", "The band of an HHI in the US merger guidelines of 2023 or 2010",
     "SELECT hhi_band(2336, 2010)", "hhi [, year = 2023]", 1, 2, .scalar = name_band},
    {"nakamoto", "The fewest rows that hold at least a share of the total",
     "SELECT nakamoto(value, 0.33)" OF_BALANCES, "x [, share = 0.5]", MEASURE(NAKAMOTO, 1, 2)},
    {"nakamoto_at", "The fewest rows that reach an amount; NULL if all of them do not",
     "SELECT nakamoto_at(balance, 4000000)" OF_BALANCES, "x, amount", MEASURE(NAKAMOTO_AT, 2, 2)},
    {"top_k_share", "The fraction of the total in the k largest rows",
     "SELECT top_k_share(balance, 10)" OF_BALANCES, "x, k", MEASURE(TOP_K_SHARE, 2, 2)},
    {"top_pct_share", "The fraction of the total in the largest percent of rows",
     "SELECT top_pct_share(balance, 1)" OF_BALANCES, "x, percent", MEASURE(TOP_PCT_SHARE, 2, 2)},
    {"theil", "Theil's T index, from 0 (equal) to ln n", "SELECT theil(balance)" OF_BALANCES, "x",
     MEASURE(THEIL, 1, 1)},
    {"shannon_entropy", "The entropy of the shares, in bits",
     "SELECT shannon_entropy(balance)" OF_BALANCES, "x", MEASURE(SHANNON_ENTROPY, 1, 1)},
    {"atkinson", "Atkinson's index, from 0 (equal) to 1, at an aversion to inequality of epsilon",
     "SELECT atkinson(balance, 0.5)" OF_BALANCES, "x, epsilon", MEASURE(ATKINSON, 2, 2)},
    {"quantile", "The value below which a fraction p of the rows lie, interpolated linearly",
     "SELECT quantile(balance, 0.5)" OF_BALANCES, "x, p", MEASURE(QUANTILE, 2, 2)},
    {"exact_sum", "The exact sum of signed integers or integer text, as text",
     "SELECT exact_sum(value)" OF_BALANCES, "value", 1, 1, .step = total_step,
     .inverse = total_inverse, .value = total_value, .final = total_final},
    {0},
};

const FunctionGroup AGGREGATE_FUNCTIONS = {"Aggregates", NULL, FUNCTIONS};
