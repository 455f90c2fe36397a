#include "ledger/import_log.h"

#include "base/hash.h"
#include "base/sort.h"
#include "base/text.h"

_Static_assert(sizeof(ImportRecord) == 80 + 3 * 256, "a record is stored as it is");

static bool is_valid(const ImportRecord *record) {
    return !((uint64_t)(record->rows | record->added) >> ROWID_BITS) &&
           is_time_or_none(record->time.first) && is_time_or_none(record->time.last) &&
           (record->time.first == NO_NUMBER) == (record->time.last == NO_NUMBER) &&
           !record->name[FILE_NAME_SIZE - 1] && !record->token[KEY_BUFFER_SIZE - 1] &&
           !record->wallet[KEY_BUFFER_SIZE - 1];
}

ImportRecord *import_log_read(Store *store) {
    ImportRecord *all = store_get_all(store, SHADOW_IMPORTS, store->state.imports, sizeof *all);
    for (int64_t i = 0; all && i < store->state.imports; i++) {
        if (is_valid(&all[i])) continue;
        store_report_damage(store, SHADOW_IMPORTS, i + 1, "is not valid");
        return NULL;
    }
    return all;
}

static void join_part(ImportRecord *whole, const ImportRecord *part) {
    if (!whole->rows)
        memcpy(whole->wallet, part->wallet, sizeof whole->wallet);
    else if (part->rows && strcmp(whole->wallet, part->wallet) != 0)
        memset(whole->wallet, 0, sizeof whole->wallet);
    if (*part->token) memcpy(whole->token, part->token, sizeof whole->token);
    whole->hash = checksum(&part->hash, sizeof part->hash, whole->hash);
    whole->flags |= part->flags;
    whole->rows += part->rows;
    whole->added += part->added;
    span_include(&whole->time, part->time.first);
    span_include(&whole->time, part->time.last);
    span_include(&whole->block, part->block.first);
    span_include(&whole->block, part->block.last);
}

bool import_log_add(Store *store, const ImportRecord *record) {
    ImportRecord *all = record->flags & IMPORT_IN_PARTS ? import_log_read(store) : NULL;
    for (int64_t i = 0; all && i < store->state.imports; i++) {
        if (!(all[i].flags & IMPORT_IN_PARTS) || strcmp(all[i].name, record->name) != 0) continue;
        join_part(&all[i], record);
        return store_put_copy(store, SHADOW_IMPORTS, i + 1, &all[i], sizeof *all);
    }
    return store_put_copy(store, SHADOW_IMPORTS, ++store->state.imports, record, sizeof *record);
}

const char *import_short_name(const ImportRecord *record) {
    const char *slash = strrchr(record->name, '/');
    return slash ? slash + 1 : record->name;
}

static bool is_address(const char *token) {
    return token && strncmp(token, "0x", 2) == 0;
}

const char *import_log_token(Store *store) {
    const char *token = store->settings.token;
    if (is_address(token)) return token;
    const ImportRecord *all = import_log_read(store);
    for (int64_t i = 0; all && i < store->state.imports; i++)
        if (*all[i].token && (!token || is_address(all[i].token))) token = all[i].token;
    return token;
}

/* The files of transfers, placed by time if all have times, else by block. */
typedef struct {
    Context *cx;
    const ImportRecord *records;
    uint32_t *files, count;
    bool by_time;
} Timeline;

static Span span_of(const Timeline *line, uint32_t file) {
    return line->by_time ? line->records[file].time : line->records[file].block;
}

static int compare_starts(void *arg, uint32_t a, uint32_t b) {
    int64_t a_first = span_of(arg, a).first, b_first = span_of(arg, b).first;
    return (a_first > b_first) - (a_first < b_first);
}

static double mean_spacing(const Timeline *line, uint32_t file) {
    Span span = span_of(line, file);
    return ((double)span.last - (double)span.first) / (double)MAX(line->records[file].rows - 1, 1);
}

/* A silence counts as a gap if it lasts a day and is far longer than either file's usual one. */
static bool is_gap(const Timeline *line, uint32_t before, uint32_t after) {
    enum { USUAL_SILENCES = 50, BLOCKS_PER_DAY = 7200 };
    double silence = (double)span_of(line, after).first - (double)span_of(line, before).last;
    return silence > (line->by_time ? SECONDS_PER_DAY : BLOCKS_PER_DAY) &&
           silence > USUAL_SILENCES * MAX(mean_spacing(line, before), mean_spacing(line, after));
}

static const char *place_words(const Timeline *line, int64_t place) {
    return line->by_time ? time_words(line->cx, place) : text_format(line->cx, "block %lld", place);
}

static void note_gaps(const Timeline *line, Text *notes) {
    unsigned gaps = 0;
    uint32_t furthest = line->files[0];
    for (uint32_t i = 1; i < line->count; i++) {
        uint32_t file = line->files[i];
        if (span_of(line, furthest).first != NO_NUMBER && is_gap(line, furthest, file) && !gaps++)
            text_add_item(notes, "; ",
                          "the imported history has a gap from %s to %s, between %s and %s",
                          place_words(line, span_of(line, furthest).last),
                          place_words(line, span_of(line, file).first),
                          import_short_name(&line->records[furthest]),
                          import_short_name(&line->records[file]));
        if (span_of(line, file).last > span_of(line, furthest).last) furthest = file;
    }
    if (gaps > 1) text_add(notes, " (and %u more)", gaps - 1);
}

/* One wallet's export continues only that wallet's. */
static bool is_continued(const Timeline *line, uint32_t file) {
    for (uint32_t i = line->count; i-- > 0;) {
        const char *wallet = line->records[line->files[i]].wallet;
        if (span_of(line, line->files[i]).last > span_of(line, file).last &&
            (!*wallet || strcmp(wallet, line->records[file].wallet) == 0))
            return true;
    }
    return false;
}

/* A capped export stops early, so only one that no file outlasts leaves the end in doubt. */
static void note_row_cap(const Timeline *line, Text *notes) {
    for (uint32_t i = 0; i < line->count; i++) {
        const ImportRecord *record = &line->records[line->files[i]];
        if (!(record->flags & IMPORT_AT_ROW_CAP) || is_continued(line, line->files[i])) continue;
        text_add_item(notes, "; ",
                      "%s ends at an explorer's row cap, so transfers are probably missing: export "
                      "and import the rest",
                      import_short_name(record));
        return;
    }
}

static void note_wallets(const Timeline *line, Text *notes) {
    const char *first = line->records[line->files[0]].wallet;
    const ImportRecord *sample = NULL;
    bool several = false;
    for (uint32_t i = 0; i < line->count; i++) {
        const ImportRecord *record = &line->records[line->files[i]];
        if (record->flags & IMPORT_IS_SAMPLE)
            sample = record;
        else if (!*record->wallet)
            return;
        several |= strcmp(record->wallet, first) != 0;
    }
    if (sample)
        text_add_item(notes, "; ",
                      "%s holds only a sample of wallets, so others may seem to keep what they "
                      "passed on",
                      import_short_name(sample));
    else if (several)
        text_add_item(notes, "; ",
                      "each imported file has one wallet in every row, so these are "
                      "some wallets' transfers, not the token's");
}

const char *import_log_note(Store *store) {
    Timeline line = {store->cx, import_log_read(store), .by_time = true};
    line.files = line.records ? NEW(store->cx, uint32_t, store->state.imports) : NULL;
    if (!line.files) return NULL;
    for (uint32_t i = 0; i < store->state.imports; i++) {
        if (line.records[i].flags & IMPORT_IS_SNAPSHOT || !line.records[i].rows) continue;
        line.files[line.count++] = i;
        line.by_time &= line.records[i].time.first != NO_NUMBER;
    }
    if (!line.count || !sort_by(line.cx, line.files, line.count, compare_starts, &line))
        return NULL;
    Text notes = {.cx = store->cx};
    note_gaps(&line, &notes);
    note_row_cap(&line, &notes);
    note_wallets(&line, &notes);
    return notes.chars;
}
