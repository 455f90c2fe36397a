/* An import stages rows as chunks on one thread and writes them on another. Into a ledger that has
 * addresses already, chunks wait until a wave of them can be looked up and compared in one pass. */
#include "ledger/import.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "ledger/dictionary.h"
#include "ledger/duplicates.h"
#include "ledger/pending.h"
#include "ledger/repeats.h"
#include "ledger/snapshots.h"
#include "ledger/summed_days.h"

#include <pthread.h>

enum { SMALLEST_WAVE = 1 << 18, LARGEST_WAVE = 1 << 23 };

typedef struct {
    Arrival *rows;
    size_t count, capacity;
} Arrivals;

typedef struct {
    ChunkList chunks;
    Arrivals arrivals;
} Batch;

struct ImportRun {
    Context *cx;
    Store *store;
    Dictionary *dictionary;
    Duplicates *duplicates;
    int64_t first_rowid; /* of the rows that it adds */
    ImportCounts counts;
    bool has_transfers;
};

struct Importer {
    Context *cx;
    ImportRun *run;
    Store *store;
    const char *file;
    bool is_snapshot;
    Dictionary *dictionary;
    pthread_mutex_t addresses_lock; /* one side interns while the other resolves */
    Batch batches[PIPELINE_SLOTS];

    /* The preparing side's. */
    Stager stager;
    Repeats *repeats; /* NULL: keep every row */
    FileSurvey survey;
    uint64_t *balance_hashes; /* by holder */
    size_t balance_capacity;

    /* The storing side's. */
    Duplicates *duplicates; /* NULL: nothing to compare with */
    Batch wave;
    size_t wave_rows;
    Stager survivors;
    Snapshot snapshot;
};

ImportRun *import_begin(Context *parent, LedgerWriter *ledger) {
    Context *cx = context_child(parent);
    Dictionary *dictionary = cx ? dictionary_open(cx, ledger->store) : NULL;
    ImportRun *run = dictionary ? NEW(cx, ImportRun, 1) : NULL;
    if (run)
        *run = (ImportRun){cx, ledger->store, dictionary,
                           .first_rowid = ledger->store->state.sealed_rowid + 1};
    return run;
}

static Importer *importer_new(ImportRun *run, const char *file) {
    Context *cx = context_child(run->cx);
    Dictionary *dictionary = run->dictionary;
    Importer *importer = cx ? NEW(cx, Importer, 1) : NULL;
    if (!importer) return NULL;
    *importer = (Importer){cx,
                           run,
                           run->store,
                           file,
                           .dictionary = dictionary,
                           .addresses_lock = PTHREAD_MUTEX_INITIALIZER,
                           .stager = {cx, &dictionary->met},
                           .survivors.cx = cx};
    file_survey_start(&importer->survey, cx, file);
    return importer;
}

Importer *importer_for_transfers(ImportRun *run, const char *file, DuplicateRule rule) {
    Importer *importer = importer_new(run, file);
    if (!importer || rule == DUPLICATES_KEEP) return importer;
    importer->repeats = repeats_new(importer->cx);
    if (run->store->state.sealed_rows && !run->duplicates)
        run->duplicates = duplicates_open(run->cx, run->store, rule, run->first_rowid);
    importer->duplicates = run->duplicates;
    if (run->duplicates) duplicates_start_file(run->duplicates, file);
    return failed(run->cx) ? NULL : importer;
}

Importer *importer_for_balances(ImportRun *run, const char *file, int64_t as_of_time,
                                int64_t as_of_block) {
    Importer *importer = importer_new(run, file);
    if (!importer || !snapshot_begin(run->store, as_of_time, as_of_block, &importer->snapshot))
        return NULL;
    importer->is_snapshot = true;
    importer->survey.record.flags = IMPORT_IS_SNAPSHOT;
    span_include(&importer->survey.record.time, as_of_time);
    span_include(&importer->survey.record.block, as_of_block);
    return importer;
}

enum { GROUP = 512 };

/* A holder's position in `met` is the number of holders before it, unless it was listed already. */
static bool prepare_balances(Importer *importer, const Transfer *rows, size_t count) {
    KeyTable *holders = &importer->dictionary->met;
    Key keys[GROUP];
    uint64_t hashes[GROUP];
    uint32_t ids[GROUP], known = holders->count;
    for (size_t i = 0; i < count; i++) {
        keys[i] = rows[i].to;
        hashes[i] = hash_bytes(keys[i].bytes, keys[i].size);
    }
    if (!key_table_add_many(holders, keys, hashes, count, ids) ||
        !RESERVE(importer->cx, importer->balance_hashes, importer->balance_capacity,
                 holders->count))
        return false;
    for (size_t i = 0; i < count; i++) {
        ChunkRow row = {.transfer = balance_row(rows[i].to, &rows[i].value, rows[i].rounding),
                        .from = 0,
                        .to = ids[i],
                        .rowid = NO_NUMBER};
        uint64_t fingerprint = row_fingerprint(&row.transfer, hashes[i], hashes[i]);
        if (ids[i] == known) {
            importer->balance_hashes[known++] = fingerprint;
            if (!stager_add_row(&importer->stager, &row, fingerprint)) return false;
        } else if (importer->balance_hashes[ids[i]] != fingerprint) {
            char text[KEY_BUFFER_SIZE];
            key_format(keys[i], ADDRESS_WIDTH, text);
            return fail(importer->cx, "%s line %lld: %s was listed before with another balance",
                        importer->file, rows[i].line, text);
        }
    }
    return true;
}

static bool stage(Importer *importer, Arrivals *arrivals, const Transfer *rows, size_t count) {
    StagedRow staged[GROUP];
    if (!stager_add(&importer->stager, rows, NULL, count, staged)) return false;
    if (!importer->duplicates) return true;
    if (!RESERVE(importer->cx, arrivals->rows, arrivals->capacity, arrivals->count + count))
        return false;
    for (size_t i = 0; i < count; i++)
        arrivals->rows[arrivals->count++] = arrival_of(&rows[i], staged[i]);
    return true;
}

static bool prepare_transfers(Importer *importer, Batch *batch, const Transfer *rows,
                              size_t count) {
    file_survey_add(&importer->survey, rows, count);
    for (size_t i = 0; i < count; i++)
        if (rows[i].count < 1 || rows[i].count > MAX_TRANSFER_COUNT ||
            !is_count_or_none(rows[i].block))
            return fail(importer->cx,
                        "%s line %lld: the block or the transfer count is out of range",
                        importer->file, rows[i].line);
    bool repeated[GROUP];
    if (!importer->repeats ||
        !repeats_mark(importer->repeats, importer->file, rows, count, repeated))
        return !failed(importer->cx) && stage(importer, &batch->arrivals, rows, count);
    for (size_t i = 0; i < count; i++)
        if (!repeated[i] && !stage(importer, &batch->arrivals, &rows[i], 1)) return false;
    return true;
}

static bool move_chunks(Context *cx, ChunkList *from, ChunkList *to) {
    for (size_t i = 0; i < from->count; i++)
        if (!chunk_list_add(cx, to, &from->items[i])) return false;
    from->count = 0;
    return true;
}

bool importer_prepare(Importer *importer, int slot, const Transfer *rows, size_t count) {
    Batch *batch = &importer->batches[slot];
    importer->survey.record.rows += (int64_t)count;
    pthread_mutex_lock(&importer->addresses_lock);
    for (size_t start = 0; start < count && !failed(importer->cx); start += GROUP) {
        size_t size = MIN(count - start, GROUP);
        if (importer->is_snapshot)
            prepare_balances(importer, rows + start, size);
        else
            prepare_transfers(importer, batch, rows + start, size);
    }
    pthread_mutex_unlock(&importer->addresses_lock);
    return !failed(importer->cx) &&
           move_chunks(importer->cx, &importer->stager.done, &batch->chunks);
}

static bool write_chunks(Importer *importer, ChunkList *chunks) {
    StoreState *state = &importer->store->state;
    for (size_t i = 0; i < chunks->count && !failed(importer->cx); i++) {
        Chunk *chunk = &chunks->items[i];
        importer->survey.record.added += (int64_t)chunk->header.rows;
        if (importer->is_snapshot) {
            snapshot_add_chunk(importer->store, &importer->snapshot, chunk);
        } else {
            chunk_place(chunk, state->sealed_rowid + 1);
            state->sealed_rowid = chunk->id;
            state->sealed_rows += (int64_t)chunk->header.rows;
            chunk_write(importer->store, chunk);
        }
        chunk_unload(chunk);
    }
    chunks->count = 0;
    return !failed(importer->cx);
}

/* Stages again the rows of the wave that are not duplicates. */
static bool keep_survivors(Importer *importer) {
    const Arrival *arrival = importer->wave.arrivals.rows;
    for (size_t i = 0; i < importer->wave.chunks.count; i++) {
        Chunk *chunk = &importer->wave.chunks.items[i];
        for (size_t position = 0; position < chunk->header.rows; position++, arrival++) {
            if (arrival->duplicate) continue;
            ChunkRow row;
            chunk_row(chunk, position, &row);
            row.rowid = NO_NUMBER;
            if (!stager_add_row(&importer->survivors, &row, arrival->staged.fingerprint))
                return false;
        }
        chunk_unload(chunk);
    }
    importer->wave.chunks.count = 0;
    return true;
}

static bool flush_wave(Importer *importer) {
    Batch *wave = &importer->wave;
    Dictionary *dictionary = importer->dictionary;
    size_t rows = importer->wave_rows;
    importer->wave_rows = 0;
    pthread_mutex_lock(&importer->addresses_lock);
    bool renumbers = dictionary_resolve(dictionary) && dictionary->stored;
    pthread_mutex_unlock(&importer->addresses_lock);
    for (size_t i = 0; renumbers && i < wave->chunks.count; i++)
        chunk_renumber(importer->cx, &wave->chunks.items[i], dictionary->ids);
    if (!importer->duplicates || !rows) return write_chunks(importer, &wave->chunks);

    /* Arrivals run ahead of the chunks by the rows of the one that is still open. */
    Arrivals *arrivals = &wave->arrivals;
    for (size_t i = 0; renumbers && i < rows; i++) {
        StagedRow *staged = &arrivals->rows[i].staged;
        *staged = (StagedRow){dictionary->ids[staged->from], dictionary->ids[staged->to],
                              staged->fingerprint};
    }
    if (failed(importer->cx) || !duplicates_mark(importer->duplicates, arrivals->rows, rows) ||
        !keep_survivors(importer))
        return false;
    memmove(arrivals->rows, arrivals->rows + rows,
            (arrivals->count -= rows) * sizeof *arrivals->rows);
    return write_chunks(importer, &importer->survivors.done);
}

bool importer_store(Importer *importer, int slot) {
    Batch *batch = &importer->batches[slot], *wave = &importer->wave;
    if (!importer->dictionary->stored && !importer->duplicates)
        return write_chunks(importer, &batch->chunks);
    Arrivals *all = &wave->arrivals, *more = &batch->arrivals;
    if (!RESERVE(importer->cx, all->rows, all->capacity, all->count + more->count)) return false;
    if (more->count) memcpy(all->rows + all->count, more->rows, more->count * sizeof *more->rows);
    all->count += more->count;
    more->count = 0;
    for (size_t i = 0; i < batch->chunks.count; i++)
        importer->wave_rows += batch->chunks.items[i].header.rows;
    if (!move_chunks(importer->cx, &batch->chunks, &wave->chunks)) return false;
    /* Each wave scans the ledger, so waves grow with it to keep the whole import linear. */
    size_t ledger_size = MAX(importer->store->state.sealed_rows, importer->dictionary->stored);
    size_t full = MIN(MAX(ledger_size / 8, SMALLEST_WAVE), LARGEST_WAVE);
    return importer->wave_rows < full || flush_wave(importer);
}

static bool write_rest(Importer *importer) {
    if (!stager_flush(&importer->stager) ||
        !move_chunks(importer->cx, &importer->stager.done, &importer->batches[0].chunks) ||
        !importer_store(importer, 0) || !flush_wave(importer) ||
        !stager_flush(&importer->survivors) || !write_chunks(importer, &importer->survivors.done))
        return false;
    return !importer->is_snapshot || snapshot_finish(importer->store, &importer->snapshot);
}

bool importer_finish(Importer *importer, const FileFacts *facts) {
    ImportRun *run = importer->run;
    const ImportRecord *record = &importer->survey.record;
    if (!write_rest(importer)) return false;
    file_survey_finish(&importer->survey, facts);
    /* The next file reads these chunks, whose ids are checked against it. */
    run->store->state.addresses = run->dictionary->count;
    if (trend_is_newest_first(&importer->survey.trend))
        ledger_reverse_from(run->store, run->store->state.sealed_rowid - record->added + 1);
    run->has_transfers |= !importer->is_snapshot;
    run->counts.added += record->added;
    run->counts.duplicates += record->rows - record->added;
    if (*record->wallet && !facts->part_of && !run->counts.note)
        run->counts.note = text_format(run->cx, "%s has one wallet, %s, in every row",
                                       import_short_name(record), record->wallet);
    import_log_add(run->store, record);
    context_free(importer->cx);
    return !failed(run->cx);
}

bool import_end(ImportRun *run, ImportCounts *counts) {
    Store *store = run->store;
    if (!dictionary_save(run->dictionary) || !pending_clear(store) || !store_save_state(store))
        return false;
    if (run->duplicates && run->first_rowid > 1 && !summed_days_check(store, run->first_rowid))
        return false;
    Text notes = {.cx = store->cx};
    text_add_note(&notes, run->counts.note);
    if (run->has_transfers) text_add_note(&notes, import_log_note(store));
    *counts = (ImportCounts){run->counts.added, run->counts.duplicates, notes.chars};
    context_free(run->cx);
    return !failed(store->cx);
}
