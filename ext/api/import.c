/* import_transfers, import_balances, import_labels and label_entity. */
#include "ledger/import.h"
#include "api/file_arguments.h"
#include "base/decimal.h"
#include "base/hash.h"
#include "base/timestamp.h"
#include "ledger/label_import.h"
#include "read/label_rules.h"
#include "source/relation.h"

/* One call, over all its files. */
typedef struct {
    FileRequest request;
    RowCounts tally;
    ImportCounts counts;
    LabelCounts labels;
    Text layouts, units;
    Text notes;    /* one to a line */
    char *summary; /* in SQLite's memory */
} Import;

static void add_once(Text *list, const char *separator, const char *item) {
    if (!item) return;
    for (Cell rest = {list->chars, list->size}; rest.size;) {
        Cell known = cell_take_item(&rest, (char[]){*separator, '\0'});
        if (text_equals(known.text, known.size, item)) return;
    }
    text_add_item(list, separator, "%s", item);
}

static void add_summary(Import *import, const FileSummary *summary) {
    add_once(&import->layouts, ", ", summary->layout->name);
    add_once(&import->units, ", ", summary->in_tokens ? "token" : "base");
    for (size_t i = 0; i < COUNT_OF(summary->notes); i++)
        add_once(&import->notes, "\n", summary->notes[i]);
    for (Skip skip = 0; skip < SKIP_COUNT; skip++)
        import->tally.rows[skip] += summary->tally.rows[skip];
    import->tally.rounded += summary->tally.rounded;
}

static bool prepare_rows(void *importer, int slot, const Transfer *rows, size_t count) {
    return importer_prepare(importer, slot, rows, count);
}

static bool store_rows(void *importer, int slot) {
    return importer_store(importer, slot);
}

/* Reads one file into the importer, and adds to what is known of the files so far. */
static bool feed_importer(Context *cx, Import *import, Location file, Importer *importer,
                          FileFacts *facts) {
    ReadOptions *options = &import->request.options;
    Context *scope = context_child(cx);
    Reader *reader = scope ? reader_open(scope, file, options) : NULL;
    if (!reader || !reader_run(reader, &(RowSink){prepare_rows, store_rows, importer}))
        return false;
    FileSummary summary = reader_summary(reader);
    add_summary(import, &summary);
    /* An address says more than the symbol that the ledger may have had. */
    if (!options->ledger_token || cell_starts_hex(cell_of_string(summary.token)))
        options->ledger_token = text_copy(cx, summary.token);
    facts->token = options->ledger_token;
    facts->hash =
        facts->hash ? checksum(&summary.hash, sizeof summary.hash, facts->hash) : summary.hash;
    facts->at_row_cap |= summary.at_row_cap;
    context_free(scope);
    return !failed(cx);
}

static ImportRun *begin_run(Context *cx, Import *import, LedgerWriter *ledger) {
    import->request.options.decimals = ledger->settings.decimals;
    import->request.options.ledger_token = ledger->token;
    return import_begin(cx, ledger);
}

static bool write_transfers(Context *cx, LedgerWriter *ledger, void *arg) {
    static const DuplicateRule RULES[] = {
        DUPLICATES_AUTO, [GIVEN_KEEP] = DUPLICATES_KEEP, [GIVEN_SKIP] = DUPLICATES_SKIP};
    Import *import = arg;
    const FileRequest *request = &import->request;
    ImportRun *run = begin_run(cx, import, ledger);
    for (size_t i = 0; run && i < request->file_count; i++) {
        Importer *importer =
            importer_for_transfers(run, request->files[i].name, RULES[request->options.duplicates]);
        FileFacts facts = {.part_of = request->options.part_of,
                           .is_sample = request->options.sampled == ANSWER_YES};
        if (!importer || !feed_importer(cx, import, request->files[i], importer, &facts) ||
            !importer_finish(importer, &facts))
            return false;
    }
    return run && import_end(run, &import->counts);
}

static bool parse_as_of(Context *cx, const char *text, int64_t *time, int64_t *block) {
    enum { SMALLEST_UNIX_TIME = 1000000000 };
    *time = *block = NO_NUMBER;
    if (!text) return true;
    Cell cell = cell_of_string(text);
    int64_t number;
    if (cell_is(cell, "block*")) {
        cell = cell_after(cell, strlen("block"));
        if (integer_parse(cell.text, cell.size, block) && *block >= 0) return true;
    } else if (cell.size != 4 && integer_parse(cell.text, cell.size, &number) &&
               number < SMALLEST_UNIX_TIME) {
        return fail(cx, "as_of=%s is too early for a time; for a block, give 'as_of=block %s'",
                    text, text);
    } else if (time_parse(cell.text, cell.size, time)) {
        return true;
    }
    return fail(cx, "as_of is %Q, but must be a time such as 2026-04-01 12:00, or 'block N'", text);
}

static bool write_balances(Context *cx, LedgerWriter *ledger, void *arg) {
    Import *import = arg;
    const FileRequest *request = &import->request;
    int64_t time, block;
    if (!parse_as_of(cx, request->options.as_of, &time, &block)) return false;
    const char *name = request->file_count == 1 ? request->files[0].name : request->pattern;
    ImportRun *run = begin_run(cx, import, ledger);
    Importer *importer = run ? importer_for_balances(run, name, time, block) : NULL;
    FileFacts facts = {0};
    for (size_t i = 0; importer && i < request->file_count; i++)
        if (!feed_importer(cx, import, request->files[i], importer, &facts)) return false;
    if (!import->tally.rows[SKIP_NONE]) return fail(cx, "%s has no balances to store", name);
    return importer_finish(importer, &facts) && import_end(run, &import->counts);
}

static bool write_labels(Context *cx, LedgerWriter *ledger, void *arg) {
    Import *import = arg;
    const FileRequest *request = &import->request;
    LabelImport *labels =
        label_import_start(cx, ledger, request->options.scope == GIVEN_ONE_LEDGER);
    for (size_t i = 0; labels && i < request->file_count; i++) {
        Context *scope = context_child(cx);
        Reader *reader = scope ? reader_open(scope, request->files[i], &request->options) : NULL;
        for (const Batch *batch; reader && (batch = reader_next(reader));)
            for (size_t row = 0; row < batch->count; row++)
                if (!label_import_add(labels, &batch->labels[row], request->files[i].name))
                    return false;
        if (failed(cx)) return false;
        FileSummary summary = reader_summary(reader);
        add_summary(import, &summary);
        context_free(scope);
    }
    return labels && label_import_finish(labels, &import->labels);
}

static void add_note_list(Text *json, const Import *import) {
    text_add(json, ",\"notes\":[");
    Cell notes = {import->notes.chars, import->notes.size};
    while (notes.size) {
        text_add_json(json, cell_copy(json->cx, cell_take_item(&notes, "\n")));
        text_add(json, notes.size ? "," : "");
    }
    text_add(json, "]");
}

static const char *summary_json(Context *cx, const Import *import) {
    Text json = {.cx = cx}, skipped = {.cx = cx};
    const LabelCounts *labels = &import->labels;
    text_add(&json, "{\"layout\":");
    text_add_json(&json, import->layouts.chars);
    text_add(&json, ",\"files\":%lld,", (long long)import->request.file_count);
    if (import->request.options.subject == OF_LABELS)
        text_add(&json, "\"added\":%lld,\"updated\":%lld,\"duplicates\":%lld,\"kept\":%lld",
                 (long long)labels->added, (long long)labels->updated, (long long)labels->unchanged,
                 (long long)labels->kept);
    else
        text_add(&json, "\"units\":\"%s\",\"added\":%lld,\"duplicates\":%lld,\"rounded\":%lld",
                 import->units.chars, (long long)import->counts.added,
                 (long long)import->counts.duplicates, (long long)import->tally.rounded);
    for (Skip skip = SKIP_NONE + 1; skip < SKIP_COUNT; skip++)
        if (import->tally.rows[skip])
            text_add_item(&skipped, ",", "\"%s\":%lld", SKIP_NAMES[skip],
                          (long long)import->tally.rows[skip]);
    text_add(&json, ",\"skipped\":{%s}", skipped.chars);
    add_note_list(&json, import);
    text_add(&json, "}");
    return json.chars;
}

/* The summary is part of the write, so that nothing is left to fail once that is done. */
static bool write_and_sum_up(Context *cx, LedgerWriter *ledger, void *arg) {
    static bool (*const WRITERS[])(Context *, LedgerWriter *,
                                   void *) = {[OF_TRANSFERS] = write_transfers,
                                              [OF_BALANCES] = write_balances,
                                              [OF_LABELS] = write_labels};
    Import *import = arg;
    if (!WRITERS[import->request.options.subject](cx, ledger, import)) return false;
    add_once(&import->notes, "\n", import->counts.note);
    if (import->tally.rounded)
        text_add_item(&import->notes, "\n",
                      "%,lld amounts look rounded by a spreadsheet or a float",
                      (long long)import->tally.rounded);
    import->summary = sqlite3_mprintf("%s", summary_json(cx, import));
    return import->summary || fail_with(cx, SQLITE_NOMEM, "out of memory");
}

static char *run_import(Call *call, Subject subject, int count, sqlite3_value **values) {
    Context *cx = call->cx;
    Import import = {.request.options = {.subject = subject, .is_import = true},
                     .layouts.cx = cx,
                     .units.cx = cx,
                     .notes.cx = cx};
    const char *name = count >= 2 ? (const char *)sqlite3_value_text(values[0]) : NULL;
    Relation ledger;
    bool done =
        (name || fail(cx, "give a ledger's name, a path and any options")) &&
        relation_require(cx, call->db, "ledger", name, &ledger) &&
        (ledger.is_ledger || fail(cx,
                                  "%s is not a ledger; make one with CREATE VIRTUAL TABLE name "
                                  "USING ledger(decimals=18)",
                                  name)) &&
        file_request_parse(call, values[1], values + 2, count - 2, &import.request) &&
        ledger_write(cx, call->db, ledger.schema, ledger.name, write_and_sum_up, &import);
    if (!done) sqlite3_free(import.summary);
    return done ? import.summary : NULL;
}

static void import_files(sqlite3_context *sql, int count, sqlite3_value **values) {
    Call *call = call_begin(sql);
    if (!call) return;
    char *summary = run_import(call, sql_function(sql)->variant, count, values);
    if (summary) sqlite3_result_text(sql, summary, -1, sqlite3_free);
    call_end(call, sql);
}

static void label_entity(sqlite3_context *sql, int count, sqlite3_value **values) {
    (void)count;
    char *name = sqlite3_mprintf("%s", sqlite3_value_text(values[0]));
    Cell entity = entity_of_name(cell_plain_spaces(cell_of_string(name)));
    if (!name) sqlite3_result_error_nomem(sql);
    if (entity.size) sqlite3_result_text(sql, entity.text, (int)entity.size, SQLITE_TRANSIENT);
    sqlite3_free(name);
}

#define IMPORT_FUNCTION(subject)                                                                   \
    .signature = "ledger, path [, 'key=value'...]", .min_arguments = 2, .max_arguments = -1,       \
    .effect = EFFECT_WRITES, .scalar = import_files, .variant = (subject)

static const SqlFunction FUNCTIONS[] = {
    {"import_transfers",
     "Adds the transfers of an export, all or nothing, and returns a summary in JSON.",
     "SELECT import_transfers('sample', 'data/sample/transfers.csv')",
     IMPORT_FUNCTION(OF_TRANSFERS)},
    {"import_balances", "Stores a list of holders as a balance snapshot, one for each as_of=.",
     "SELECT import_balances('sample', 'data/sample/balances.csv')", IMPORT_FUNCTION(OF_BALANCES)},
    {"import_labels",
     "Adds a file's labels to the label table; rows that you wrote or edited stay.",
     "SELECT import_labels('sample', 'data/sample/labels.csv')", IMPORT_FUNCTION(OF_LABELS)},
    {"label_entity", "The entity behind an explorer's name for an address, or NULL.",
     "SELECT label_entity('Binance 14')", "name", 1, 1, EFFECT_NONE, .scalar = label_entity},
    {0},
};

const FunctionGroup IMPORT_FUNCTIONS = {"Importing", .functions = FUNCTIONS};
