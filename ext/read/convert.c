/* From the cells of a record to a row. */
#include "base/cpu.h"
#include "base/sort.h"
#include "read/mangling.h"
#include "read/reading.h"

enum { ROWS_BETWEEN_POLLS = 1 << 14 };

typedef struct {
    const Reading *reading;
    Batch *batch;
    const Record *record;
    size_t last_block_time; /* where the last one was found */
} Converter;

static bool bad_cell(const Converter *in, Field field, Cell cell, const char *problem) {
    const TextBlock *block = &in->batch->block;
    const char *column = record_file_column(block->cx, &in->reading->file, field);
    return fail(block->cx, "%s, line %lld, column %s: '%s' %s", block->file,
                (long long)in->record->line, column, cell_words(block->cx, cell), problem);
}

static bool check_text(const Converter *in, Field field, Cell cell) {
    return cell_is_text(cell) ||
           bad_cell(in, field, cell,
                    "is not UTF-8 text; name the file's encoding, as in 'encoding=windows-1252'");
}

static bool convert_bare_hex(Cell cell, uint32_t width, Key *key) {
    char text[2 + 2 * HASH_WIDTH] = "0x";
    uint8_t bytes[KEY_BUFFER_SIZE];
    memcpy(text + 2, cell.text, cell.size);
    if (!key_parse(text, cell.size + 2, width, bytes, key) || key->size != width) return false;
    key->bytes = memcpy(cell.text, bytes, width);
    return true;
}

static bool check_cell(const Converter *in, Field field, Cell cell,
                       const char *(*problem_of)(Cell)) {
    const char *problem = problem_of(cell);
    return !problem || bad_cell(in, field, cell, problem);
}

static inline bool convert_key(const Converter *in, Field field, Cell cell, uint32_t width,
                               Key *key) {
    if (cell.size == 2 * width && in->reading->layout->traits & LAYOUT_BARE_HEX &&
        convert_bare_hex(cell, width, key))
        return true;
    if (cell.size != 2 + 2 * width) {
        cell = without_text_guard(cell);
        if (!check_cell(in, field, cell,
                        width == ADDRESS_WIDTH ? address_problem : rounding_problem))
            return false;
    }
    if (!key_parse(cell.text, cell.size, width, (uint8_t *)cell.text, key))
        return check_text(in, field, cell) &&
               bad_cell(in, field, cell, "is over the limit of 250 bytes");
    return key->size == width || check_text(in, field, cell);
}

ALWAYS_INLINE bool convert_address(const Converter *in, Field field, Cell cell,
                                   const GivenKey *constant, Key *key) {
    if (!cell_is_null(cell)) return convert_key(in, field, cell, ADDRESS_WIDTH, key);
    *key = constant->key;
    if (key->size) return true;
    if (in->reading->options->subject != OF_TRANSFERS)
        return bad_cell(in, field, cell, "is not an address");
    return bad_cell(in, field, cell,
                    field == FIELD_FROM ? "is not an address; 'from_constant=' can stand in for it"
                                        : "is not an address; 'to_constant=' can stand in for it");
}

static inline bool convert_whole(const Converter *in, Field field, int64_t *number) {
    Cell cell = in->record->cell[field];
    *number = NO_NUMBER;
    return cell_is_null(cell) || number_read_whole(&in->reading->numbers, cell, number) ||
           bad_cell(in, field, cell, "is not a whole number, or has been rounded");
}

/* Alchemy's ids are `hash:log:580`, `hash:external` and the like. */
static int64_t log_index_in_id(Cell id) {
    int64_t index;
    cell_take_item(&id, ":");
    bool is_log = cell_is(cell_take_item(&id, ":"), "log");
    return is_log && integer_parse(id.text, id.size, &index) ? index : NO_NUMBER;
}

static bool convert_log_index(const Converter *in, int64_t *index) {
    const Cell *id = &in->record->cell[FIELD_LOG_INDEX];
    if (id->size < 2 * HASH_WIDTH) return convert_whole(in, FIELD_LOG_INDEX, index);
    *index = log_index_in_id(*id);
    return true;
}

static bool look_up_time(Converter *in, const BlockTimes *table, Transfer *row) {
    uint64_t key = integer_key(row->block);
    size_t low = in->last_block_time;
    if (low >= table->count || table->blocks[low] != key) {
        low = 0;
        for (size_t high = table->count; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (table->blocks[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
    }
    if (low == table->count || table->blocks[low] != key)
        return bad_cell(in, FIELD_BLOCK, in->record->cell[FIELD_BLOCK],
                        "is not among the blocks of block_times");
    in->last_block_time = low;
    row->time = table->times[table->places[low]];
    return true;
}

static bool convert_time(Converter *in, Transfer *row) {
    const Reading *reading = in->reading;
    const BlockTimes *block_times = reading->options->block_times;
    Field field = in->record->cell[FIELD_DATE].size ? date_field(in->record) : FIELD_TIME;
    Cell cell = in->record->cell[field], clock = in->record->cell[FIELD_TIME];
    if (block_times && cell_is_null(clock)) return look_up_time(in, block_times, row);
    if (cell_is_null(cell)) return true;
    const char *problem = date_read(&reading->dates, &reading->numbers, cell, &row->time);
    if (problem) { /* browsers put a narrow space before AM */
        cell = cell_plain_spaces(cell);
        problem = date_read(&reading->dates, &reading->numbers, cell, &row->time);
    }
    if (problem) return bad_cell(in, field, cell, problem);
    if (field == FIELD_TIME) return true;
    clock = cell_plain_spaces(clock);
    problem = date_add_clock(clock, &row->time);
    return !problem || bad_cell(in, FIELD_TIME, clock, problem);
}

/* The token's decimals: the ledger's, those given, or else the row's; -1 if unknown. */
static bool find_decimals(const Converter *in, int *decimals) {
    const ReadOptions *options = in->reading->options;
    int64_t own;
    if (!convert_whole(in, FIELD_DECIMALS, &own)) return false;
    *decimals = options->decimals;
    if (own < 0 || own > MAX_DECIMALS || own == *decimals) return true;
    if (*decimals < 0) *decimals = (int)own;
    if (!options->is_import || options->units) return true;
    const char *problem = text_format(in->batch->block.cx,
                                      "is not the ledger's %d decimals; create the ledger with the "
                                      "token's, or if the file is wrong give 'units='",
                                      *decimals);
    return bad_cell(in, FIELD_DECIMALS, in->record->cell[FIELD_DECIMALS], problem);
}

/* Enough decimal places to hold the cell. */
static int places_in(const Reading *reading, Cell cell) {
    NumberShape shape;
    char mark = reading->numbers.mark ? reading->numbers.mark : number_mark(cell);
    if (!number_shape(cell, mark, &shape)) return 0;
    return (int)MIN(MAX(shape.significant - shape.magnitude, 0), MAX_DECIMALS);
}

static bool convert_value(const Converter *in, const Screened *screened, Transfer *row,
                          RowDetails *details) {
    const Reading *reading = in->reading;
    *details = (RowDetails){.token = screened->token};
    if (!find_decimals(in, &details->scale)) return false;
    int shift = MAX(screened->unit_shift, 0);
    if (screened->unit_shift >= 0 && details->scale < 0) details->scale = 18;
    if (screened->unit_shift < 0 && reading->units == UNITS_TOKEN) {
        details->is_scaled = details->scale < 0;
        if (details->is_scaled) details->scale = places_in(reading, screened->value);
        shift = details->scale;
    }
    ReadAmount amount = {.value = &row->value};
    const char *problem = number_read_amount(&reading->numbers, screened->value, shift, &amount);
    if (problem) return bad_cell(in, FIELD_VALUE, screened->value, problem);
    row->rounding = amount.rounding;
    in->batch->tally.rounded += amount.looks_rounded;
    return true;
}

static bool check_token(const Converter *in, const Screened *screened) {
    const Reading *reading = in->reading;
    const TextBlock *block = &in->batch->block;
    if (screened->may_not_be_wrapping)
        return fail_at_line(block, in->record->line,
                            "%s logs deposits or withdrawals as WETH does; give 'wrapped=yes' if "
                            "they are its only record of mints and burns, or 'wrapped=no'",
                            token_words(block->cx, screened->token));
    if (screened->token.size && screened->token.size < ADDRESS_WIDTH &&
        !check_cell(in, FIELD_TOKEN, (Cell){(char *)screened->token.bytes, screened->token.size},
                    rounding_problem))
        return false;
    if (!reading->options->is_import ||
        tokens_agree(reading, screened->token, reading->token.key) ||
        (!reading->token.key.size && (reading->chosen_token.text || reading->ledger_token.text)))
        return true;
    return fail_at_line(block, in->record->line,
                        "the file holds several tokens, which must not be added together: %s here "
                        "and %s above; choose one with 'token='",
                        token_words(block->cx, screened->token),
                        token_words(block->cx, reading->token.key));
}

static bool convert_ends(const Converter *in, const Screened *screened, Transfer *row) {
    const Reading *reading = in->reading;
    row->from = row->to = ZERO_ADDRESS;
    return (screened->is_mint ||
            convert_address(in, FIELD_FROM, screened->from, &reading->from_constant, &row->from)) &&
           (screened->is_burn ||
            convert_address(in, FIELD_TO, screened->to, &reading->to_constant, &row->to));
}

static bool convert_transfer(Converter *in, const Screened *screened, Transfer *row) {
    Cell hash = in->record->cell[FIELD_HASH];
    if (!convert_ends(in, screened, row) || !convert_whole(in, FIELD_BLOCK, &row->block) ||
        !convert_time(in, row) || !convert_log_index(in, &row->log_index) ||
        !convert_whole(in, FIELD_TRANSFER_COUNT, &row->count))
        return false;
    if (row->count == 0)
        return bad_cell(in, FIELD_TRANSFER_COUNT, in->record->cell[FIELD_TRANSFER_COUNT],
                        "is not a number of transfers; if the column is something else, give "
                        "'count=none'");
    row->count = MAX(row->count, 1);
    return cell_is_null(hash) || convert_key(in, FIELD_HASH, hash, HASH_WIDTH, &row->hash);
}

static bool convert_row(Converter *in, const Screened *screened) {
    const ReadOptions *options = in->reading->options;
    Batch *batch = in->batch;
    Context *cx = batch->block.cx;
    if (!RESERVE(cx, batch->rows, batch->row_capacity, batch->count + 1)) return false;
    Transfer *row = &batch->rows[batch->count];
    row->from = row->hash = (Key){0};
    row->time = row->block = row->log_index = NO_NUMBER;
    row->count = 1;
    row->line = in->record->line;
    if (options->subject == OF_BLOCKS)
        return convert_whole(in, FIELD_BLOCK, &row->block) && convert_time(in, row);
    RowDetails unkept, *details = &unkept;
    if (!options->is_import) {
        if (!RESERVE(cx, batch->details, batch->detail_capacity, batch->count + 1)) return false;
        details = &batch->details[batch->count];
    }
    if (!check_token(in, screened) || !convert_value(in, screened, row, details)) return false;
    if (options->subject == OF_TRANSFERS) return convert_transfer(in, screened, row);
    return convert_address(in, FIELD_TO, screened->to, &in->reading->to_constant, &row->to);
}

static bool convert_label(const Converter *in) {
    Batch *batch = in->batch;
    Cell cell[FIELD_COUNT];
    for (Field field = FIELD_NAME; field <= FIELD_SCOPE; field++) {
        cell[field] = in->record->cell[field];
        cell[field] = cell_is_null(cell[field]) ? (Cell){0} : cell_plain_spaces(cell[field]);
        if (!check_text(in, field, cell[field])) return false;
    }
    if (!RESERVE(batch->block.cx, batch->labels, batch->label_capacity, batch->count + 1))
        return false;
    LabelRow *row = &batch->labels[batch->count];
    const Reading *reading = in->reading;
    *row = (LabelRow){
        .name = cell[FIELD_NAME],
        .entity = cell[FIELD_ENTITY],
        .kind = cell[FIELD_KIND].size ? cell[FIELD_KIND] : cell_of_string(reading->options->kind),
        .tags = cell[FIELD_TAGS].size ? cell[FIELD_TAGS] : reading->named_tag,
        .scope = cell[FIELD_SCOPE],
        .derives_entity = !mapping_has(&reading->file.mapping, FIELD_ENTITY),
    };
    return convert_address(in, FIELD_TO, in->record->cell[FIELD_TO], &in->reading->to_constant,
                           &row->address);
}

/* One address or symbol on two chains is two assets. */
static bool check_chain(const Converter *in) {
    const Reading *reading = in->reading;
    Cell chain = in->record->cell[FIELD_CHAIN];
    return !reading->chain || !chain.size || text_equals(chain.text, chain.size, reading->chain) ||
           fail_at_line(
               &in->batch->block, in->record->line,
               "this row is from another chain than the first, and their tokens must not be "
               "added together; choose one, as in 'filter=%s:%s'",
               record_file_column(in->batch->block.cx, &reading->file, FIELD_CHAIN),
               reading->chain);
}

static bool convert_record(void *arg, const Record *record) {
    Converter *in = arg;
    Batch *batch = in->batch;
    Screened screened;
    Skip skip = screen_record(in->reading, record, &screened);
    if (batch->footer_line && skip != SKIP_FOOTER)
        return refuse_footer(&batch->block, batch->footer_line);
    if (skip == SKIP_FOOTER && !batch->footer_line) batch->footer_line = record->line;
    /* One JSON array is one block, however long. */
    if (++batch->tally.rows[skip] % ROWS_BETWEEN_POLLS == 0 && !keep_going(in->reading->file.cx))
        return false;
    if (skip) return true;
    in->record = record;
    if (!check_chain(in)) return false;
    bool converted =
        in->reading->options->subject == OF_LABELS ? convert_label(in) : convert_row(in, &screened);
    batch->count += converted;
    return converted;
}

bool refuse_footer(const TextBlock *block, int64_t line) {
    return fail_at_line(block, line, "%s",
                        "this is a total, a remark or an incomplete row, yet more rows "
                        "follow; correct or remove it");
}

void convert_block(const Reading *reading, Batch *batch) {
    Converter converter = {.reading = reading, .batch = batch};
    batch->count = 0;
    batch->tally = (RowCounts){0};
    batch->footer_line = 0;
    record_file_scan(&reading->file, &batch->block, convert_record, &converter);
}
