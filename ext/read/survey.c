/* Learns a file's conventions from its first rows, and from later ones while they are in doubt. */
#include "base/sqlite.h"
#include "read/reading.h"

enum { SAMPLE_ROWS = 1000, TOKENS_LISTED = 5, ETHER_DECIMALS = 18 };

/* What the amounts look like if they have a given decimal mark. */
typedef struct {
    int64_t votes;
    int64_t magnitude, whole_magnitude; /* the largest, and that of the whole numbers */
    int digits, exponent_digits;        /* the most */
    bool has_fraction;
    /* Those with as many digits as a float, and of them those that stop short of the last unit if
     * they are base units, and if they are tokens. */
    int64_t long_ones, short_of_units, short_of_decimals;
} Amounts;

typedef struct {
    int64_t rows;
    const char *symbol;
} TokenCount;

/* A cell to quote if a doubt is never settled. */
typedef struct {
    const char *text;
    int64_t line;
    Field field;
} Example;

typedef struct {
    Reading *reading;
    Context *cx;
    Units named_units; /* by an option, the layout or the column */
    int64_t rows, times;
    Amounts with_point, with_comma;
    bool has_hex, has_unit, doubts_comma;
    Example doubtful_number, doubtful_date;
    KeyTable tokens; /* those taken, or while there are none those left out */
    TokenCount *counts;
    size_t count_capacity;
    bool is_mixed, has_token_address, collects_reverts;
} Survey;

static void keep_example(Survey *survey, Example *example, Field field, Cell cell, int64_t line) {
    if (!example->text) *example = (Example){cell_words(survey->cx, cell), line, field};
}

static void add_shape(Amounts *amounts, Cell cell, char mark, int decimals) {
    NumberShape shape;
    if (!number_shape(cell, mark, &shape)) return;
    bool is_whole = shape.significant <= shape.magnitude;
    amounts->has_fraction |= !is_whole;
    amounts->magnitude = MAX(amounts->magnitude, shape.magnitude);
    if (is_whole) amounts->whole_magnitude = MAX(amounts->whole_magnitude, shape.magnitude);
    amounts->digits = MAX(amounts->digits, shape.significant);
    if (shape.has_exponent)
        amounts->exponent_digits = MAX(amounts->exponent_digits, shape.significant);
    if (shape.significant < FLOAT_DIGITS) return;
    amounts->long_ones++;
    amounts->short_of_units += shape.significant != shape.magnitude;
    amounts->short_of_decimals += shape.significant != shape.magnitude + decimals;
}

static void survey_amount(Survey *survey, const Screened *row, int64_t line) {
    survey->has_unit |= row->has_unit;
    survey->has_hex |= cell_starts_hex(row->value);
    if (row->unit_shift >= 0 || cell_starts_hex(row->value)) return;
    char mark = number_mark(row->value);
    survey->with_point.votes += mark == '.';
    survey->with_comma.votes += mark == ',';
    if (mark == MARK_EITHER) {
        keep_example(survey, &survey->doubtful_number, FIELD_VALUE, row->value, line);
        survey->doubts_comma |= row->value.text[row->value.size - 4] == ',';
    }
    int decimals = survey->reading->options->decimals;
    if (decimals < 0) decimals = ETHER_DECIMALS;
    add_shape(&survey->with_point, row->value, '.', decimals);
    add_shape(&survey->with_comma, row->value, ',', decimals);
}

static void survey_time(Survey *survey, const Record *record) {
    DateStyle *style = &survey->reading->dates;
    Field field = date_field(record);
    Cell cell = record->cell[field];
    if (cell_is_null(cell)) return;
    if (!survey->times++ && style->numbers != NUMBERS_ALL_UNIX)
        style->numbers = date_numbers_of(cell);
    bool ambiguous = false;
    if (!style->order) style->order = date_order_of(cell, &ambiguous);
    if (ambiguous) keep_example(survey, &survey->doubtful_date, field, cell, record->line);
}

static bool count_token(Survey *survey, Key token, Cell symbol) {
    uint32_t known = survey->tokens.count, id = key_table_add(&survey->tokens, token);
    if (id == NO_ID || !RESERVE(survey->cx, survey->counts, survey->count_capacity, id + 1))
        return false;
    if (id == known) {
        bool differs = symbol.size && (const uint8_t *)symbol.text != token.bytes;
        survey->counts[id] = (TokenCount){0, differs ? cell_words(survey->cx, symbol) : NULL};
    }
    survey->counts[id].rows++;
    survey->has_token_address |= token.size == ADDRESS_WIDTH;
    return true;
}

static char decimal_mark(const Survey *survey) {
    const Reading *reading = survey->reading;
    char delimiter = reading->file.dialect.delimiter;
    if (reading->options->decimal_mark)
        return reading->options->decimal_mark == GIVEN_POINT ? '.' : ',';
    if (survey->with_comma.votes > survey->with_point.votes) return ',';
    if (survey->with_point.votes) return '.';
    if (delimiter == ';') return MARK_UNKNOWN;
    return delimiter && delimiter != ',' && survey->doubts_comma ? MARK_UNKNOWN : '.';
}

static const Amounts *amounts_seen(const Survey *survey) {
    return decimal_mark(survey) == ',' ? &survey->with_comma : &survey->with_point;
}

/* Base units are whole, and some row then has at least one token. Nobody has 10^18 tokens. */
static Units units_of_amounts(const Survey *survey) {
    const Amounts *amounts = amounts_seen(survey);
    Units by_name = survey->named_units;
    if (by_name >= UNITS_BASE) return by_name;
    int decimals = survey->reading->options->decimals;
    if (survey->has_hex && !amounts->has_fraction) return UNITS_BASE;
    bool is_huge = amounts->whole_magnitude > MAX(decimals, ETHER_DECIMALS);
    if (amounts->has_fraction || survey->has_unit)
        return is_huge && by_name == UNITS_LIKELY_BASE ? UNITS_BASE : UNITS_TOKEN;
    if (by_name == UNITS_LIKELY_BASE || is_huge || !decimals) return UNITS_BASE;
    bool reaches_one_token = amounts->magnitude > decimals;
    int most_token_digits = reaches_one_token && decimals > 0 ? 6 : 12;
    if (by_name == UNITS_LIKELY_TOKEN)
        return amounts->magnitude > most_token_digits ? UNITS_UNKNOWN : UNITS_TOKEN;
    /* A thousandth of a token will do where that is still 10^15 units. */
    bool is_large = reaches_one_token || amounts->magnitude > FLOAT_DIGITS;
    return is_large || !amounts->magnitude ? UNITS_BASE : UNITS_UNKNOWN;
}

/* Small whole numbers prove nothing: a file may be sorted by amount. */
static bool doubts_units(const Survey *survey) {
    const Amounts *amounts = amounts_seen(survey);
    if (survey->named_units >= UNITS_BASE || survey->has_hex || survey->has_unit ||
        amounts->has_fraction || !mapping_has(&survey->reading->file.mapping, FIELD_VALUE))
        return false;
    bool reaches_one_token = amounts->magnitude > MAX(survey->reading->options->decimals, 0);
    return !reaches_one_token || units_of_amounts(survey) != UNITS_BASE;
}

static bool doubts_number(const Survey *survey) {
    return survey->doubtful_number.text && decimal_mark(survey) == MARK_UNKNOWN;
}

static bool doubts_date(const Survey *survey) {
    return survey->doubtful_date.text && !survey->reading->dates.order;
}

static bool is_settled(const Survey *survey) {
    return survey->rows >= SAMPLE_ROWS && !survey->is_mixed && !survey->collects_reverts &&
           !doubts_number(survey) && !doubts_date(survey) && !doubts_units(survey);
}

static bool survey_token(Survey *survey, Key token, Cell symbol) {
    Reading *reading = survey->reading;
    if (!survey->rows++) survey->tokens = (KeyTable){.cx = survey->cx};
    if (!reading->token.key.size && token.size) {
        memcpy(reading->token.bytes, token.bytes, token.size);
        reading->token.key = (Key){reading->token.bytes, token.size};
        survey->is_mixed = survey->rows > 1 && !tokens_agree(reading, token, (Key){0});
    }
    survey->is_mixed |= !tokens_agree(reading, token, reading->token.key);
    survey->is_mixed &= reading->options->is_import;
    return count_token(survey, token.size ? token : (Key){(const uint8_t *)"", 0}, symbol);
}

static bool survey_record(void *arg, const Record *record) {
    Survey *survey = arg;
    if (survey->collects_reverts && !note_reverted_call(survey->reading, record)) return false;
    Screened row;
    Skip skip = screen_record(survey->reading, record, &row);
    if (skip == SKIP_OTHER_TOKEN && !survey->rows && row.token.size)
        return count_token(survey, row.token, record->cell[FIELD_SYMBOL]);
    if (skip) return true;
    if (!survey_token(survey, row.token, record->cell[FIELD_SYMBOL])) return false;
    Reading *reading = survey->reading;
    Cell chain = record->cell[FIELD_CHAIN];
    if (chain.size && !reading->chain && reading->options->is_import)
        reading->chain = cell_copy(reading->file.cx, chain);
    if (survey->is_mixed) return true;
    survey_amount(survey, &row, record->line);
    survey_time(survey, record);
    return !is_settled(survey);
}

static const char *commonest_tokens(Survey *survey) {
    Text list = {.cx = survey->cx};
    for (uint32_t listed = 0; listed < MIN(survey->tokens.count, TOKENS_LISTED); listed++) {
        uint32_t best = 0;
        for (uint32_t id = 1; id < survey->tokens.count; id++)
            if (survey->counts[id].rows > survey->counts[best].rows) best = id;
        TokenCount *count = &survey->counts[best];
        text_add_item(&list, ", ", "%s (%s%s%,lld row%s)",
                      token_words(survey->cx, key_table_get(&survey->tokens, best)),
                      count->symbol ? count->symbol : "", count->symbol ? ", " : "",
                      (long long)count->rows, count->rows == 1 ? "" : "s");
        count->rows = -1;
    }
    return list.chars;
}

static bool check_tokens(Survey *survey, bool saw_all) {
    const Reading *reading = survey->reading;
    const char *file = reading->file.name;
    const char *wanted =
        reading->chosen_token.text ? reading->chosen_token.text : reading->ledger_token.text;
    if (survey->is_mixed)
        return fail(survey->cx,
                    "%s holds %s%,u tokens, which must not be added together; choose one with "
                    "'token=' and its %s. The commonest: %s",
                    file, saw_all ? "" : "at least ", survey->tokens.count,
                    survey->has_token_address ? "address" : "symbol", commonest_tokens(survey));
    if (survey->rows || !survey->tokens.count || !saw_all || !reading->options->is_import)
        return true;
    return fail(survey->cx, "%s has no rows of %s %s; it holds %s", file,
                reading->chosen_token.text ? "the token" : "the ledger's token", wanted,
                commonest_tokens(survey));
}

static bool refuse_example(const Survey *survey, Example example, const char *doubt) {
    const RecordFile *file = &survey->reading->file;
    return fail(survey->cx, "%s, line %lld, column %s: '%s' is ambiguous: %s", file->name,
                (long long)example.line, record_file_column(survey->cx, file, example.field),
                example.text, doubt);
}

static bool settle_units(Survey *survey, const Amounts *amounts) {
    Reading *reading = survey->reading;
    const ReadOptions *options = reading->options;
    Units by_name = survey->named_units;
    reading->units = units_of_amounts(survey);
    if (by_name < UNITS_BASE && reading->units == UNITS_BASE && options->decimals > 0 &&
        amounts->magnitude && amounts->magnitude <= FLOAT_DIGITS &&
        (by_name == UNITS_UNKNOWN || amounts->magnitude <= options->decimals))
        reading->units_note = "the amounts were read as base units; if they are tokens, give "
                              "'units=token'";
    return reading->units != UNITS_UNKNOWN ||
           fail(survey->cx,
                "%s is ambiguous: the whole numbers in column %s may be base units or tokens; give "
                "'units=base' or 'units=token'",
                reading->file.name, record_file_column(survey->cx, &reading->file, FIELD_VALUE));
}

static void settle_rounding(const Amounts *amounts, Units units, NumberStyle *style) {
    enum { FEWEST_PADDED = 3 };
    int64_t cut = units == UNITS_BASE ? amounts->short_of_units : amounts->short_of_decimals;
    /* One or two whole numbers with 16 digits and then zeros are more likely typed than rounded. */
    bool is_telling =
        units == UNITS_TOKEN || amounts->digits == FLOAT_DIGITS || cut >= FEWEST_PADDED;
    if (amounts->digits <= LONGEST_FLOAT && 2 * cut > amounts->long_ones && is_telling)
        style->float_digits = FLOAT_DIGITS;
    int shown = amounts->exponent_digits;
    if (shown >= SPREADSHEET_DIGITS - 1)
        style->exponent_digits =
            shown < FLOAT_DIGITS - 1 ? MAX(shown, SPREADSHEET_DIGITS) : FLOAT_DIGITS;
}

static bool settle(Survey *survey) {
    if (doubts_number(survey))
        return refuse_example(survey, survey->doubtful_number,
                              "it may have a fraction or thousands; give 'decimal_mark=point' or "
                              "'decimal_mark=comma'");
    if (doubts_date(survey))
        return refuse_example(survey, survey->doubtful_date,
                              "the day or the month may come first; give 'date_order=dmy' or "
                              "'date_order=mdy'");
    NumberStyle *style = &survey->reading->numbers;
    style->mark = decimal_mark(survey);
    const Amounts *amounts = amounts_seen(survey);
    if (!settle_units(survey, amounts)) return false;
    settle_rounding(amounts, survey->reading->units, style);
    return true;
}

static bool check_unseen_rows(const Survey *survey) {
    const Reading *reading = survey->reading;
    bool knows_token = survey->rows || reading->chosen_token.key.size == ADDRESS_WIDTH ||
                       reading->ledger_token.key.size == ADDRESS_WIDTH;
    return (knows_token && !survey->collects_reverts) ||
           fail(survey->cx,
                "%s has to be read twice, which a pipe this long cannot be; save it to "
                "a file first",
                reading->file.name);
}

/* Returns whether it reached the end of the file. */
static bool survey_blocks(Survey *survey, TextBlock *block) {
    enum { SAMPLE_BLOCKS = 32 };
    RecordFile *file = &survey->reading->file;
    for (int blocks = 1; keep_going(survey->cx); blocks++) {
        if (!record_file_next(file, block)) return true;
        if (!record_file_scan(file, block, survey_record, survey)) break;
        if (blocks < SAMPLE_BLOCKS) continue;
        /* A rare token has to do with fewer rows; a status covers the calls under a failed one. */
        if (survey->rows) survey->rows = MAX(survey->rows, SAMPLE_ROWS);
        if (mapping_has(&file->mapping, FIELD_STATUS)) survey->collects_reverts = false;
        if (is_settled(survey)) break;
        if (!input_can_look_further(file->input) && check_unseen_rows(survey)) break;
    }
    return false;
}

static Units named_units(const Reading *reading) {
    int given = reading->options->units;
    if (!given) return mapping_units(&reading->file.mapping);
    return given == GIVEN_BASE_UNITS ? UNITS_BASE : UNITS_TOKEN;
}

bool survey_file(Reading *reading) {
    RecordFile *file = &reading->file;
    Context *cx = context_child(file->cx);
    TextBlock block;
    if (!cx || !record_file_new_block(cx, file, &block) || !record_file_rewind(file, false))
        return false;
    Survey survey = {reading, cx, named_units(reading), .tokens.cx = cx,
                     .collects_reverts = mapping_has(&file->mapping, FIELD_TRACE_PATH)};
    bool saw_all = survey_blocks(&survey, &block);
    /* A fault in the text is left to the conversion, which may find an earlier one, unless it has
     * cut the survey short of an answer. */
    bool may_go_on = !failed(block.cx) || context_code(block.cx) == SQLITE_ERROR;
    if (failed(block.cx)) survey.cx = block.cx;
    bool settled = may_go_on && check_tokens(&survey, saw_all) && settle(&survey);
    if (!settled) record_file_check(file, &block);
    settled &= !failed(cx);
    context_free(cx);
    return settled;
}
