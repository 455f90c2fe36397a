/* read_transfers and read_balances: a file as rows. */
#include "api/file_arguments.h"
#include "api/result.h"
#include "base/timestamp.h"

typedef struct {
    FileRequest request;
    size_t next_file;
    Context *scope; /* of the open file */
    Reader *reader;
    const Batch *batch;
} Stream;

static const Transfer *row_of(const void *stream, size_t row) {
    return &((const Stream *)stream)->batch->rows[row];
}

static const RowDetails *details_of(const void *stream, size_t row) {
    return &((const Stream *)stream)->batch->details[row];
}

static void give_key(sqlite3_context *sql, Key key, uint32_t width) {
    char text[KEY_BUFFER_SIZE];
    if (key.size)
        sqlite3_result_text(sql, text, (int)key_format(key, width, text), SQLITE_TRANSIENT);
}

static void give_number(sqlite3_context *sql, int64_t number) {
    if (number != NO_NUMBER) sqlite3_result_int64(sql, number);
}

static void give_digits(sqlite3_context *sql, const Amount *amount, int decimals) {
    char text[SUM_TEXT_SIZE];
    size_t size = sum_format(sum_of_amount(amount).limb, WIDE_LIMBS, decimals, text);
    sqlite3_result_text(sql, text, (int)size, SQLITE_TRANSIENT);
}

static void give_from(sqlite3_context *sql, const void *stream, size_t row) {
    give_key(sql, row_of(stream, row)->from, ADDRESS_WIDTH);
}

static void give_to(sqlite3_context *sql, const void *stream, size_t row) {
    give_key(sql, row_of(stream, row)->to, ADDRESS_WIDTH);
}

static void give_hash(sqlite3_context *sql, const void *stream, size_t row) {
    give_key(sql, row_of(stream, row)->hash, HASH_WIDTH);
}

static void give_token(sqlite3_context *sql, const void *stream, size_t row) {
    give_key(sql, details_of(stream, row)->token, ADDRESS_WIDTH);
}

static void give_value(sqlite3_context *sql, const void *stream, size_t row) {
    if (!details_of(stream, row)->is_scaled) give_digits(sql, &row_of(stream, row)->value, 0);
}

static void give_tokens(sqlite3_context *sql, const void *stream, size_t row) {
    int scale = details_of(stream, row)->scale;
    Sum sum = sum_of_amount(&row_of(stream, row)->value);
    if (scale >= 0) sqlite3_result_double(sql, sum_to_tokens(sum.limb, WIDE_LIMBS, scale));
}

static void give_time_text(sqlite3_context *sql, const void *stream, size_t row) {
    char text[TIME_TEXT_SIZE];
    if (row_of(stream, row)->time == NO_NUMBER) return;
    time_format(row_of(stream, row)->time, text);
    sqlite3_result_text(sql, text, -1, SQLITE_TRANSIENT);
}

static void give_time(sqlite3_context *sql, const void *stream, size_t row) {
    give_number(sql, row_of(stream, row)->time);
}

static void give_block(sqlite3_context *sql, const void *stream, size_t row) {
    give_number(sql, row_of(stream, row)->block);
}

static void give_log_index(sqlite3_context *sql, const void *stream, size_t row) {
    give_number(sql, row_of(stream, row)->log_index);
}

static void give_count(sqlite3_context *sql, const void *stream, size_t row) {
    give_number(sql, row_of(stream, row)->count);
}

static void give_line(sqlite3_context *sql, const void *stream, size_t row) {
    give_number(sql, row_of(stream, row)->line);
}

static void give_file(sqlite3_context *sql, const void *stream, size_t row) {
    (void)row;
    sqlite3_result_text(sql, ((const Stream *)stream)->batch->block.file, -1, SQLITE_TRANSIENT);
}

#define VALUE_COLUMN                                                                               \
    { "value", COLUMN_VALUE, "base units; NULL if that takes decimals= and none is known" }
#define SOURCE_COLUMNS                                                                             \
    {"token_address", COLUMN_ADDRESS, "the token's contract, else its symbol, or 'native'"},       \
        {"file", COLUMN_TEXT, "where the row is"}, {                                               \
        "line", COLUMN_INTEGER, "its line, from 1"                                                 \
    }

static const Column TRANSFER_COLUMNS[] = {
    {"from_address", COLUMN_ADDRESS, "the sender"},
    {"to_address", COLUMN_ADDRESS, "the recipient"},
    VALUE_COLUMN,
    {"amount", COLUMN_REAL, "tokens; NULL likewise"},
    {"block_timestamp", COLUMN_TIME, "UTC"},
    {"unix_time", COLUMN_INTEGER, "the same in seconds"},
    {"block_number", COLUMN_INTEGER, "the block"},
    {"log_index", COLUMN_INTEGER, "the place in the block's log"},
    {"transaction_hash", COLUMN_TEXT, "the transaction"},
    {"transfer_count", COLUMN_INTEGER, "how many transfers the row stands for"},
    SOURCE_COLUMNS,
    {0},
};
static CellReader *const TRANSFER_READERS[] = {
    give_from,      give_to,   give_value, give_tokens, give_time_text, give_time, give_block,
    give_log_index, give_hash, give_count, give_token,  give_file,      give_line};

static const Column BALANCE_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, "the holder"},
    {"balance", COLUMN_REAL, "tokens; NULL if that takes decimals= and none is known"},
    VALUE_COLUMN,
    SOURCE_COLUMNS,
    {0},
};
static CellReader *const BALANCE_READERS[] = {give_to,    give_tokens, give_value,
                                              give_token, give_file,   give_line};

static const Batch *next_batch(Context *cx, Stream *stream) {
    const FileRequest *request = &stream->request;
    for (;;) {
        const Batch *batch = stream->reader ? reader_next(stream->reader) : NULL;
        if (batch) return batch;
        context_free(stream->scope);
        stream->scope = NULL;
        stream->reader = NULL;
        if (failed(cx) || stream->next_file == request->file_count) return NULL;
        stream->scope = context_child(cx);
        if (stream->scope)
            stream->reader =
                reader_open(stream->scope, request->files[stream->next_file++], &request->options);
    }
}

static void refill(Call *call, void *arg) {
    Stream *stream = arg;
    stream->batch = next_batch(call->cx, stream);
    result_rows(call, stream->batch ? stream->batch->count : 0);
    bool of_transfers = stream->request.options.subject == OF_TRANSFERS;
    const Column *columns = of_transfers ? TRANSFER_COLUMNS : BALANCE_COLUMNS;
    for (int i = 0; columns[i].name; i++)
        result_computed(call, columns[i].name,
                        (of_transfers ? TRANSFER_READERS : BALANCE_READERS)[i], stream);
}

#define OPTION(number)                                                                             \
    { "option" #number, ARGUMENT_TEXT, "'key=value', as for importing", .required = false }
static const Argument ARGUMENTS[] = {
    {"path", ARGUMENT_TEXT, "a file, a pattern, a pipe or a BLOB", .required = true},
    OPTION(1),
    OPTION(2),
    OPTION(3),
    OPTION(4),
    OPTION(5),
    OPTION(6),
    OPTION(7),
    OPTION(8),
    OPTION(9),
    OPTION(10),
    {0},
};

static void start_stream(Call *call, Subject subject) {
    enum { OPTION_COUNT = COUNT_OF(ARGUMENTS) - 2 };
    sqlite3_value *options[OPTION_COUNT];
    for (int i = 0; i < OPTION_COUNT; i++) options[i] = argument_value(call, ARGUMENTS[i + 1].name);
    Stream *stream = NEW_ZEROED(call->cx, Stream, 1);
    if (!stream) return;
    stream->request.options.subject = subject;
    if (file_request_parse(call, argument_value(call, "path"), options, OPTION_COUNT,
                           &stream->request))
        result_stream(call, refill, stream);
}

static void read_transfers(Call *call) {
    start_stream(call, OF_TRANSFERS);
}

static void read_balances(Call *call) {
    start_stream(call, OF_BALANCES);
}

static const TableFunction TABLES[] = {
    {"read_transfers", "The transfers in an export, of every token, without importing them.",
     "SELECT * FROM read_transfers('data/sample/transfers.csv', 'decimals=18') LIMIT 5", ARGUMENTS,
     TRANSFER_COLUMNS, read_transfers, .touches_files = true},
    {"read_balances", "The balances in a list of holders, without importing them.",
     "SELECT * FROM read_balances('data/sample/balances.csv', 'decimals=18') LIMIT 5", ARGUMENTS,
     BALANCE_COLUMNS, read_balances, .touches_files = true},
    {0},
};

const FunctionGroup READ_FUNCTIONS = {"Importing", .tables = TABLES};
