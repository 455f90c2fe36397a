/* Correlations, classifier scores, regressions and tests. */
#include "api/aggregate.h"
#include "base/key_table.h"
#include "base/text.h"
#include "measure/power_law.h"
#include "measure/probability.h"
#include "measure/ranks.h"
#include "measure/regression.h"

#include <string.h>

typedef enum {
    PEARSON,
    SPEARMAN,
    AUC,
    AVERAGE_PRECISION,
    KS_TEST,
    OLS,
    OLS_CLUSTERED,
    POWER_LAW
} Method;

enum { MAX_REGRESSORS = 100 };

/* The rows with no NULL, by column. A label, group or cluster goes apart from the numbers. */
typedef struct {
    Aggregate aggregate;
    Method method;
    int first_number, column_count;
    size_t rows, capacity;
    double **columns;
    bool *positive;
    uint32_t *clusters;
    KeyTable groups;
} Sample;

static const Argument X_MIN[] = {{"x_min", ARGUMENT_REAL, .high = INFINITY}, {0}};

static bool start_sample(Sample *sample, Method method, int count, sqlite3_value **values) {
    Context *cx = sample->aggregate.call->cx;
    sample->method = method;
    sample->first_number = method == AUC || method == AVERAGE_PRECISION || method == KS_TEST ||
                           method == OLS_CLUSTERED;
    sample->column_count = method == POWER_LAW ? 1 : count - sample->first_number;
    bool regression = method == OLS || method == OLS_CLUSTERED;
    if (regression && (sample->column_count < 2 || sample->column_count > 1 + MAX_REGRESSORS))
        return fail(cx, "needs y, and from 1 to %d regressors", MAX_REGRESSORS);
    sample->columns = NEW_ZEROED(cx, double *, sample->column_count);
    sample->groups.cx = cx;
    if (method != POWER_LAW || !sample->columns) return sample->columns != NULL;
    return bind_setting(&sample->aggregate, X_MIN, count > 1 ? values[1] : NULL) &&
           (argument_real(sample->aggregate.call, "x_min") != 0 ||
            fail(cx, "x_min must be above 0"));
}

static bool grow_sample(Sample *sample) {
    Context *cx = sample->aggregate.call->cx;
    size_t rows = sample->rows, needed = MAX(2 * rows, 64), capacity = rows;
    if (sample->method == OLS_CLUSTERED)
        memory_reserve(cx, &sample->clusters, &capacity, needed, sizeof(uint32_t));
    else if (sample->first_number)
        memory_reserve(cx, &sample->positive, &capacity, needed, sizeof(bool));
    for (int j = 0; j < sample->column_count; j++) {
        capacity = rows;
        memory_reserve(cx, &sample->columns[j], &capacity, needed, sizeof(double));
    }
    sample->capacity = needed;
    return !failed(cx);
}

/* Groups go by their text, in which 1 and 1.0 are alike. The key ends with a NUL. */
static uint32_t group_of(Sample *sample, sqlite3_value *value) {
    char real[REAL_TEXT_SIZE];
    if (sqlite3_value_type(value) == SQLITE_FLOAT) {
        size_t size = real_format(sqlite3_value_double(value) + 0.0, real);
        return key_table_add(&sample->groups, (Key){(const uint8_t *)real, (uint32_t)size + 1});
    }
    const uint8_t *text = sqlite3_value_text(value);
    if (text) return key_table_add(&sample->groups, (Key){text, sqlite3_value_bytes(value) + 1});
    context_fail(sample->groups.cx, SQLITE_NOMEM, "out of memory");
    return NO_ID;
}

static bool add_category(Sample *sample, sqlite3_value *value) {
    Call *call = sample->aggregate.call;
    if (sample->method == OLS_CLUSTERED)
        return (sample->clusters[sample->rows] = group_of(sample, value)) != NO_ID;
    if (sample->method == KS_TEST) {
        uint32_t group = group_of(sample, value);
        sample->positive[sample->rows] = group == 0;
        return group < 2 || refuse_value(call, value, "is a third group; keep two with WHERE");
    }
    int type = sqlite3_value_numeric_type(value);
    double label =
        type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value) : -1;
    sample->positive[sample->rows] = label == 1;
    return label == 0 || label == 1 ||
           refuse_value(
               call, value,
               "is not a label; the first argument must be 0 or 1, such as kind = 'exchange'");
}

static bool add_row(Sample *sample, sqlite3_value **values) {
    Call *call = sample->aggregate.call;
    int first = sample->first_number;
    for (int i = 0; i < first + sample->column_count; i++)
        if (sqlite3_value_type(values[i]) == SQLITE_NULL) return true;
    if (sample->rows == sample->capacity && !grow_sample(sample)) return false;
    for (int j = 0; j < sample->column_count; j++) {
        Number number;
        sqlite3_value *value = values[first + j];
        if (!read_number(call, value, sqlite3_value_type(value), &number)) return false;
        if (sample->method == POWER_LAW && number.value <= 0)
            return number.value == 0 || refuse_value(call, values[0], "is negative");
        sample->columns[j][sample->rows] = number.value;
    }
    if (first && !add_category(sample, values[0])) return false;
    sample->rows++;
    return true;
}

static void sample_step(sqlite3_context *sql, int count, sqlite3_value **values) {
    bool is_new;
    Sample *sample = aggregate_begin(sql, sizeof *sample, &is_new);
    if (!sample) return;
    bool ready = is_new ? start_sample(sample, sql_function(sql)->variant, count, values)
                        : sample->method != POWER_LAW || count < 2 ||
                              check_setting(&sample->aggregate, values[1]);
    if (!ready || !add_row(sample, values)) call_report(sample->aggregate.call, sql);
}

/* Adds `lead`, then the number or null. */
static void json_number(Text *json, const char *lead, double number) {
    char text[REAL_TEXT_SIZE] = "null";
    if (isfinite(number)) real_format(number, text);
    text_add(json, "%s%s", lead, text);
}

static void json_array(Text *json, const char *key, const double *numbers, int count) {
    text_add(json, ",\"%s\":", key);
    for (int i = 0; i < count; i++) json_number(json, i ? "," : "[", numbers[i]);
    text_add(json, "]");
}

static void describe_regression(Sample *sample, Text *json) {
    int terms = sample->column_count;
    Observations data = {sample->columns[0], (const double *const *)sample->columns + 1,
                         sample->rows,       terms - 1,
                         sample->clusters,   sample->groups.count};
    Regression fit;
    if (!regression_fit(json->cx, &data, &fit) || fit.rank == 0) return;
    json_number(json, "{\"n\":", (double)data.rows);
    if (data.clusters) json_number(json, ",\"clusters\":", data.cluster_count);
    json_number(json, ",\"rank\":", fit.rank);
    json_number(json, ",\"df\":", fit.degrees);
    json_number(json, ",\"r2\":", fit.r2);
    json_number(json, ",\"adjusted_r2\":", fit.adjusted_r2);
    json_array(json, "coefficients", fit.coefficients, terms);
    json_array(json, "standard_errors", fit.errors, terms);
    json_array(json, "t", fit.t, terms);
    json_array(json, "p", fit.p, terms);
    text_add(json, "}");
}

static void describe_ks_test(Sample *sample, Text *json) {
    KsTest test = ks_test(json->cx, sample->positive, sample->columns[0], sample->rows);
    if (isnan(test.distance)) return;
    const char *names[2];
    for (uint32_t id = 0; id < 2; id++)
        names[id] = (const char *)key_table_get(&sample->groups, id).bytes;
    double sizes[2] = {(double)test.positives, (double)test.negatives};
    int first = strcmp(names[0], names[1]) > 0; /* so that the order of rows does not show */
    json_number(json, "{\"d\":", test.distance);
    json_number(json, ",\"p\":", test.p);
    text_add(json, ",\"groups\":[");
    text_add_json(json, names[first]);
    text_add(json, ",");
    text_add_json(json, names[!first]);
    text_add(json, "]");
    json_array(json, "n", (double[]){sizes[first], sizes[!first]}, 2);
    text_add(json, "}");
}

static void describe_power_law(Sample *sample, Text *json) {
    double x_min = argument_real(sample->aggregate.call, "x_min");
    PowerLaw law = power_law_fit(json->cx, sample->columns[0], sample->rows, x_min);
    if (isnan(law.alpha)) return;
    json_number(json, "{\"alpha\":", law.alpha);
    json_number(json, ",\"standard_error\":", (law.alpha - 1) / sqrt((double)law.tail_count));
    json_number(json, ",\"x_min\":", law.x_min);
    json_number(json, ",\"d\":", law.distance);
    json_number(json, ",\"n\":", (double)sample->rows);
    json_number(json, ",\"n_tail\":", (double)law.tail_count);
    text_add(json, ",\"discrete\":%s}", law.discrete ? "true" : "false");
}

static void return_json(sqlite3_context *sql, const Text *json) {
    if (json->chars && !failed(json->cx))
        sqlite3_result_text(sql, json->chars, (int)json->size, SQLITE_TRANSIENT);
}

static void answer(sqlite3_context *sql, Sample *sample) {
    Context *cx = sample->aggregate.call->cx;
    double **columns = sample->columns, number = NAN;
    size_t rows = sample->rows;
    Text json = {.cx = cx};
    switch (sample->method) {
    case PEARSON: number = pearson(columns[0], columns[1], rows); break;
    case SPEARMAN: number = spearman(cx, columns[0], columns[1], rows); break;
    case AUC: number = auc(cx, sample->positive, columns[0], rows); break;
    case AVERAGE_PRECISION:
        number = average_precision(cx, sample->positive, columns[0], rows);
        break;
    case KS_TEST: describe_ks_test(sample, &json); break;
    case POWER_LAW: describe_power_law(sample, &json); break;
    default: describe_regression(sample, &json);
    }
    if (!isnan(number)) sqlite3_result_double(sql, number);
    return_json(sql, &json);
}

static void sample_final(sqlite3_context *sql) {
    Sample *sample = aggregate_state(sql);
    if (sample && sample->rows > 0) answer(sql, sample);
    aggregate_end(sql);
}

#define COUNT_ARGUMENT(name)                                                                       \
    { name, ARGUMENT_INTEGER, .high = 1e12 }

/* The first `count` arguments; false if one is NULL. */
static bool get_counts(const Call *call, int count, int64_t *counts) {
    for (int i = 0; i < count; i++)
        if ((counts[i] = argument_integer(call, call->arguments[i].name)) == NO_NUMBER)
            return false;
    return true;
}

static void test_table(sqlite3_context *sql, int count, sqlite3_value **values) {
    static const Argument ARGUMENTS[] = {
        COUNT_ARGUMENT("a"),
        COUNT_ARGUMENT("b"),
        COUNT_ARGUMENT("c"),
        COUNT_ARGUMENT("d"),
        {"alternative", ARGUMENT_CHOICE, .choices = "two-sided|greater|less"},
        {0}};
    Call *call = call_begin(sql);
    if (!call) return;
    int64_t cells[4];
    if (call_bind(call, ARGUMENTS, count, values) && get_counts(call, 4, cells))
        sqlite3_result_double(sql, fisher_exact(cells[0], cells[1], cells[2], cells[3],
                                                argument_choice(call, "alternative")));
    call_end(call, sql);
}

static void describe_interval(Call *call, Text *json) {
    int64_t counts[2];
    if (!get_counts(call, 2, counts)) return;
    if (counts[0] > counts[1])
        context_fail(call->cx, SQLITE_ERROR, "k (%lld) must not exceed n (%lld)",
                     (long long)counts[0], (long long)counts[1]);
    if (failed(call->cx) || counts[1] == 0) return;
    Interval interval = clopper_pearson(counts[0], counts[1], argument_real(call, "level"));
    json_number(json, "[", interval.low);
    json_number(json, ",", interval.high);
    text_add(json, "]");
}

static void bound_proportion(sqlite3_context *sql, int count, sqlite3_value **values) {
    static const Argument ARGUMENTS[] = {COUNT_ARGUMENT("k"),
                                         COUNT_ARGUMENT("n"),
                                         {"level", ARGUMENT_REAL, .fallback = "0.95", .high = 1},
                                         {0}};
    Call *call = call_begin(sql);
    if (!call) return;
    Text json = {.cx = call->cx};
    if (call_bind(call, ARGUMENTS, count, values)) describe_interval(call, &json);
    return_json(sql, &json);
    call_end(call, sql);
}

#define SAMPLE(method, fewest, most)                                                               \
    fewest, most, .step = sample_step, .final = sample_final, .variant = method
#define OF_TRANSFERS " FROM sample"

static const SqlFunction FUNCTIONS[] = {
    {"pearson", "Pearson's correlation",
     "SELECT pearson(transfers, amount) FROM ledger_edges('sample')", "x, y",
     SAMPLE(PEARSON, 2, 2)},
    {"spearman", "Spearman's rank correlation; ties share their average rank",
     "SELECT spearman(transfers, amount) FROM ledger_edges('sample')", "x, y",
     SAMPLE(SPEARMAN, 2, 2)},
    {"auc", "The area under the ROC curve, for a label of 0 or 1",
     "SELECT auc(transfers > 1, amount) FROM ledger_edges('sample')", "label, score",
     SAMPLE(AUC, 2, 2)},
    {"average_precision", "The area under the precision-recall curve, without interpolation",
     "SELECT average_precision(transfers > 1, amount) FROM ledger_edges('sample')", "label, score",
     SAMPLE(AVERAGE_PRECISION, 2, 2)},
    {"ols", "Least squares with an intercept, as JSON: coefficients, errors, p and R squared",
     "SELECT ols(amount, unix_time)" OF_TRANSFERS, "y, x1, ...", SAMPLE(OLS, 2, -1)},
    {"ols_clustered", "ols with standard errors that are robust within clusters",
     "SELECT ols_clustered(from_address, amount, unix_time)" OF_TRANSFERS, "cluster, y, x1, ...",
     SAMPLE(OLS_CLUSTERED, 3, -1)},
    {"ks_test", "The two-sample Kolmogorov-Smirnov test, as JSON",
     "SELECT ks_test(block_timestamp < '2026-05-01', amount)" OF_TRANSFERS, "group, x",
     SAMPLE(KS_TEST, 2, 2)},
    {"power_law", "The exponent and start of a power-law tail, as JSON",
     "SELECT power_law(transfers) FROM ledger_edges('sample')", "x [, x_min]",
     SAMPLE(POWER_LAW, 1, 2)},
    {"fisher_exact", "The p-value of Fisher's exact test on the table with rows (a, b) and (c, d)",
     "SELECT fisher_exact(7, 13, 0, 10, 'greater')", "a, b, c, d [, alternative = 'two-sided']", 4,
     5, .scalar = test_table},
    {"clopper_pearson", "The exact confidence interval of k successes in n trials, as a JSON pair",
     "SELECT clopper_pearson(11, 30)", "k, n [, level = 0.95]", 2, 3, .scalar = bound_proportion},
    {0},
};

const FunctionGroup STATISTICS_FUNCTIONS = {"Statistics", NULL, FUNCTIONS};
