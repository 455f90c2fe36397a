#include "forgery.h"

#include "base/hash.h"
#include "fuzz.h"

#include <string.h>

/* In the order of their checksums' seeds. */
static const char *const SHADOWS[] = {"chunks", "columns",   "addresses", "filters", "tail",
                                      "edits",  "snapshots", "imports",   "state"};
enum { CHUNKS = 0, EDITS = 5, STATE = 8, CHECKSUM_SIZE = 8, MOST_BYTES = 8192 };

typedef struct {
    int shadow;
    int64_t id;
    size_t size; /* with the checksum */
    uint8_t bytes[MOST_BYTES];
} Row;

static sqlite3_stmt *prepare(sqlite3 *db, const char *format, const Row *row, int64_t number) {
    char sql[200];
    sqlite3_stmt *statement;
    sqlite3_snprintf(sizeof sql, sql, format, SHADOWS[row->shadow], SHADOWS[row->shadow]);
    require(!sqlite3_prepare_v2(db, sql, -1, &statement, NULL));
    sqlite3_bind_int64(statement, 1, number);
    return statement;
}

static bool read_row(sqlite3 *db, unsigned pick, Row *row) {
    sqlite3_stmt *select = prepare(db,
                                   "SELECT id, data FROM sample_%s LIMIT 1 "
                                   "OFFSET ?1 %% (SELECT max(count(*), 1) FROM sample_%s)",
                                   row, pick);
    bool found = sqlite3_step(select) == SQLITE_ROW;
    row->id = sqlite3_column_int64(select, 0);
    row->size = sqlite3_column_bytes(select, 1);
    if (row->size) memcpy(row->bytes, sqlite3_column_blob(select, 1), row->size);
    sqlite3_finalize(select);
    return found && row->size >= CHECKSUM_SIZE && row->size < MOST_BYTES / 4 * 3;
}

static void finish(sqlite3_stmt *statement) {
    sqlite3_step(statement);
    require(!sqlite3_finalize(statement));
}

static void write_row(sqlite3 *db, Row *row, bool forged) {
    if (forged && row->size >= CHECKSUM_SIZE) {
        uint64_t seed = (uint64_t)row->id * 16 + row->shadow;
        uint64_t sum = XXH3_64bits_withSeed(row->bytes, row->size - CHECKSUM_SIZE, seed);
        memcpy(row->bytes + row->size - CHECKSUM_SIZE, &sum, sizeof sum);
    }
    sqlite3_stmt *replace = prepare(db, "REPLACE INTO sample_%s VALUES (?1, ?2)", row, row->id);
    sqlite3_bind_blob(replace, 2, row->bytes, (int)row->size, SQLITE_STATIC);
    finish(replace);
}

/* Near a power of two of either sign, or the first or last valid time. */
static uint64_t edge_number(uint8_t power, uint8_t nudge) {
    static const int64_t TIMES[] = {-62135596800, 253402300799, 0, 1775000000};
    uint64_t number = power & 128 ? (uint64_t)TIMES[power % 4] : 1ULL << power % 64;
    return (power >> 6 == 1 ? -number : number) + nudge % 3 - 1;
}

static void add_to_word(uint8_t *place, uint64_t amount) {
    uint64_t word;
    memcpy(&word, place, sizeof word);
    word += amount;
    memcpy(place, &word, sizeof word);
}

enum { FLIP, BYTE, WORD, HALF, NUDGE, SHIFT, FLATTEN, FILL, CUT, GROW, LOSE, MOVE, COPY, CHANGES };

static void change_bytes(Row *row, int change, size_t offset, uint8_t first, uint8_t second) {
    uint64_t number = edge_number(first, second);
    uint8_t *word = row->bytes + offset / 8 * 8, *extent = row->bytes + offset / 24 * 24;
    switch (change) {
    case FLIP: row->bytes[offset] ^= 1 << first % 8; break;
    case BYTE: row->bytes[offset] = first; break;
    case WORD: memcpy(word, &number, 8); break;
    case HALF: memcpy(row->bytes + offset / 4 * 4, &number, 4); break;
    case NUDGE: add_to_word(word, (uint64_t)first - 128); break;
    /* These two keep a field's bounds in step with its size. */
    case SHIFT:
        add_to_word(extent, number);
        add_to_word(extent + 8, number);
        break;
    case FLATTEN: memcpy(extent, (uint64_t[]){number, number, 0}, 24); break;
    case FILL: memset(row->bytes + offset, first & 1 ? 0xff : 0, row->size - offset); break;
    case CUT: row->size = offset; break;
    default: row->size += first;
    }
}

void shadow_edit(sqlite3 *db, const uint8_t edit[EDIT_SIZE], bool forged) {
    static const uint8_t OFTEN[16] = {0, 1,      2,      3,      4, 5, 6,    7,
                                      8, CHUNKS, CHUNKS, CHUNKS, 1, 1, STATE};
    Row row = {.shadow = OFTEN[edit[0] % 16]};
    if (!read_row(db, edit[1] | edit[0] >> 4 << 8, &row)) return;
    int change = edit[2] % CHANGES;
    /* An uncommitted edit that vanishes whole looks like one that was never made. */
    if (change >= LOSE && !forged && row.shadow == EDITS) change = FLIP;
    if (change == LOSE || change == MOVE)
        finish(prepare(db, "DELETE FROM sample_%s WHERE id = ?1", &row, row.id));
    if (change == LOSE) return;
    if (change > LOSE)
        row.id = (int64_t)(edge_number(edit[5], edit[6]) + (edit[7] & 1 ? row.id : 0));
    else
        change_bytes(&row, change, (edit[3] | edit[4] << 8) % row.size, edit[5], edit[6]);
    write_row(db, &row, forged);
}
