#include "base/parallel.h"
#include "read/reading.h"

const char *const SKIP_NAMES[SKIP_COUNT] = {
    [SKIP_FAILED] = "failed",
    [SKIP_REMOVED] = "removed",
    [SKIP_NFT] = "nft",
    [SKIP_OTHER_EVENT] = "other_event",
    [SKIP_NO_TRANSFER] = "delegate_or_static_call",
    [SKIP_NO_RECIPIENT] = "no_recipient",
    [SKIP_OTHER_TOKEN] = "other_token",
    [SKIP_FILTERED] = "filtered",
    [SKIP_FOOTER] = "footer",
};

struct Reader {
    Context *cx;
    Reading reading;
    Batch batches[PIPELINE_SLOTS];
    double progress[PIPELINE_SLOTS];
    const RowSink *sink;
    RowCounts tally;
    int64_t footer_line;
};

static bool given_key_set(Context *cx, GivenKey *given, const char *option, const char *text) {
    given->text = text;
    return !text || key_parse(text, strlen(text), ADDRESS_WIDTH, given->bytes, &given->key) ||
           fail(cx, "%s is over the limit of %d bytes", option, MAX_KEY_TEXT);
}

const char *token_words(Context *cx, Key token) {
    char text[KEY_BUFFER_SIZE];
    Cell cell = {text, key_format(token, ADDRESS_WIDTH, text)};
    return cell.size ? cell_words(cx, cell) : "no token";
}

static char *base_name(const Reading *reading) {
    const char *slash = strrchr(reading->file.name, '/');
    return (char *)(slash ? slash + 1 : reading->file.name);
}

/* `binance.csv` lists the addresses that the explorer tags `binance`. */
static void find_named_tag(Reading *reading) {
    char *base = base_name(reading);
    size_t size = strspn(base, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (reading->layout->traits & LAYOUT_NAMED_BY_TAG && base[size] == '.')
        reading->named_tag = (Cell){base, size};
}

/* Etherscan's exports of one token have its address only in their names. */
static void find_named_token(Reading *reading) {
    char *base = base_name(reading), *address = strstr(base, "-0x");
    GivenKey *named = &reading->named_token;
    if (!address || strlen(++address) < ADDRESS_TEXT_SIZE ||
        !cell_is((Cell){base, address - base}, "export-token-|export-tokenholders-for-contract-"))
        return;
    key_parse(address, ADDRESS_TEXT_SIZE, ADDRESS_WIDTH, named->bytes, &named->key);
    if (named->key.size != ADDRESS_WIDTH) named->key.size = 0;
}

static bool take_options(Context *cx, Reading *reading) {
    const ReadOptions *options = reading->options;
    if (!given_key_set(cx, &reading->from_constant, "from_constant", options->from_constant) ||
        !given_key_set(cx, &reading->to_constant, "to_constant", options->to_constant) ||
        !given_key_set(cx, &reading->chosen_token, "token", options->token) ||
        !given_key_set(cx, &reading->ledger_token, "token", options->ledger_token))
        return false;
    Key chosen = reading->chosen_token.key, held = reading->ledger_token.key;
    if (chosen.size && held.size &&
        (chosen.size == ADDRESS_WIDTH) == (held.size == ADDRESS_WIDTH) &&
        !cell_is(cell_of_string(options->token), "native|eth") &&
        !text_equals(options->token, strlen(options->token), options->ledger_token))
        return fail(cx, "the ledger holds %s, not %s; each token needs a ledger of its own",
                    options->ledger_token, options->token);
    reading->dates =
        (DateStyle){options->date_order, options->unix_times ? NUMBERS_ALL_UNIX : NUMBERS_UNIX};
    return true;
}

Reader *reader_open(Context *cx, Location location, const ReadOptions *options) {
    Reader *reader = NEW_ZEROED(cx, Reader, 1);
    if (!reader) return NULL;
    reader->cx = reader->reading.reverted.cx = cx;
    Reading *reading = &reader->reading;
    reading->options = options;
    if (!take_options(cx, reading) || !record_file_open(cx, location, options, &reading->file))
        return NULL;
    const Mapping *mapping = &reading->file.mapping;
    reading->layout = mapping->layout;
    if (options->block_times && mapping->header.count && !mapping_has(mapping, FIELD_BLOCK)) {
        (void)fail(cx, "block_times needs block numbers, and %s has none; pick them with 'block='",
                   location.name);
        return NULL;
    }
    if (options->subject == OF_LABELS)
        find_named_tag(reading);
    else
        find_named_token(reading);
    bool surveyed = options->subject == OF_LABELS || survey_file(reading);
    return surveyed && record_file_rewind(&reading->file, true) ? reader : NULL;
}

static bool read_block(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    RecordFile *file = &reader->reading.file;
    TextBlock *block = &reader->batches[slot].block;
    if (!block->cx && !record_file_new_block(reader->cx, file, block)) return false;
    reader->progress[slot] = input_progress(file->input);
    return record_file_next(file, block);
}

static bool convert(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    convert_block(&reader->reading, &reader->batches[slot]);
    return true;
}

/* Takes the batches in order, so that the first bad line is the one reported. */
static bool accept_batch(Reader *reader, const Batch *batch) {
    for (Skip skip = 0; skip < SKIP_COUNT; skip++) {
        if (reader->footer_line && skip != SKIP_FOOTER && batch->tally.rows[skip])
            return refuse_footer(&(TextBlock){.cx = reader->cx, .file = batch->block.file},
                                 reader->footer_line);
        reader->tally.rows[skip] += batch->tally.rows[skip];
    }
    reader->tally.rounded += batch->tally.rounded;
    if (!reader->footer_line) reader->footer_line = batch->footer_line;
    return record_file_check(&reader->reading.file, &batch->block);
}

const Batch *reader_next(Reader *reader) {
    const Batch *batch = &reader->batches[0];
    while (keep_going(reader->cx) && read_block(reader, 0, 0)) {
        convert(reader, 0, 0);
        if (!accept_batch(reader, batch)) return NULL;
        if (batch->count) return batch;
    }
    return NULL;
}

static bool prepare_rows(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    const Batch *batch = &reader->batches[slot];
    return accept_batch(reader, batch) &&
           (!batch->count ||
            reader->sink->prepare(reader->sink->arg, slot, batch->rows, batch->count));
}

static bool store_rows(void *arg, size_t item, int slot) {
    (void)item;
    Reader *reader = arg;
    return (!reader->batches[slot].count || reader->sink->store(reader->sink->arg, slot)) &&
           report_progress(reader->cx, "importing", reader->progress[slot]);
}

bool reader_run(Reader *reader, const RowSink *sink) {
    static const Stage STAGES[] = {{STAGE_ORDERED, read_block},
                                   {STAGE_PARALLEL, convert},
                                   {STAGE_ORDERED, prepare_rows},
                                   {STAGE_OWNER, store_rows}};
    reader->sink = sink;
    return pipeline_run(reader->cx, STAGES, COUNT_OF(STAGES), reader);
}

static void add_notes(const Reading *reading, FileSummary *summary) {
    const Mapping *mapping = &reading->file.mapping;
    const char **note = summary->notes;
    if (reading->layout->caveat) *note++ = reading->layout->caveat;
    if (reading->units_note) *note++ = reading->units_note;
    if (reading->layout->traits & LAYOUT_MAY_FAIL && !mapping_has(mapping, FIELD_STATUS) &&
        !mapping_has(mapping, FIELD_FAILED))
        *note++ = "the file does not say which transactions failed, so any that did are counted; "
                  "export it with a status column";
    if (reading->dates.numbers == NUMBERS_DAYS)
        *note = "the times were read as a spreadsheet's or Julian day numbers; if they are "
                "seconds, give 'time_format=unix'";
    else if (reading->options->subject == OF_TRANSFERS && mapping->header.count &&
             !mapping_has(mapping, FIELD_TIME) && !reading->options->block_times)
        *note = "no column of times was found; pick one with 'time=', or give 'block_times='";
}

FileSummary reader_summary(const Reader *reader) {
    const Reading *reading = &reader->reading;
    FileSummary summary = {reading->layout, reading->units == UNITS_TOKEN, .tally = reader->tally,
                           .hash = input_hash(reading->file.input)};
    Key token = reading->token.key, chosen = reading->chosen_token.key;
    if (!token.size || chosen.size == ADDRESS_WIDTH) token = chosen;
    if (token.size) summary.token = token_words(reader->cx, token);
    int64_t records = 0;
    for (Skip skip = 0; skip < SKIP_FOOTER; skip++) records += reader->tally.rows[skip];
    summary.at_row_cap = records && records == reading->layout->row_cap;
    add_notes(reading, &summary);
    return summary;
}
