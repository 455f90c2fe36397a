/* A ledger's shadow tables, damaged or forged. It loads the library that FUZZED_LIBRARY names, and
 * runs in the project's root.
 *
 * The input's first byte picks a ledger and whether checksums are set right, the next two pick
 * statements, and the rest are edits. Damage must give SQLITE_CORRUPT or the right answer. A
 * forgery may give any answer or error, but neither may crash, hang or take much memory. */
#include "base/hash.h"
#include "forgery.h"
#include "fuzz.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { LEDGERS = 3, LARGE = 2, PICKS = 2, MOST_EDITS = 8, MOST_STATEMENTS = 256 };
enum { MOST_SECONDS = 20, MOST_MEMORY = 1 << 30 };

#define READ_BACK "; SELECT count(*), exact_sum(value), max(to_address) FROM sample"
#define SOMEONE "('w7', format('0x%040x', 20000), '0x8e05adb5cd4c84070e7006e3c6db4746b05c288f')"
#define EXPORT                                                                                     \
    "CAST('from,to,value,block_timestamp,block_number\nw1,w2,5,2026-07-10,1300\n"                  \
    "new,w2,1,2026-04-02,7' AS BLOB), 'units=base'"

/* The examples of chainconc_help follow these. */
static const char *const OWN_STATEMENTS[] = {
    "SELECT ledger_check('sample')",
    "SELECT * FROM sample WHERE rowid < 5000",
    "SELECT * FROM sample WHERE rowid IN (1, 100, 402, 601, 9001, 33999)",
    "SELECT * FROM sample WHERE to_address IN " SOMEONE " OR from_address IN " SOMEONE,
    "SELECT * FROM sample WHERE transaction_hash = 'tx-8' OR block_number BETWEEN 1010 AND 1020",
    "SELECT count(*) FROM sample WHERE block_timestamp BETWEEN '2026-04-10' AND '2026-04-12'",
    "SELECT count(*) FROM (SELECT * FROM sample LIMIT 12) a CROSS JOIN sample b USING (to_address)",
    "SELECT count(*) FROM (SELECT * FROM sample LIMIT 12) CROSS JOIN sample USING "
    "(transaction_hash)",
    "SELECT * FROM ledger_balances('sample', '2026-05-01') LIMIT 9",
    "SELECT * FROM concentration_series('sample', 'balance') LIMIT 9",
    "SELECT * FROM spec_grid('sample') WHERE balances = 'net'",
    "INSERT OR IGNORE INTO sample SELECT * FROM sample LIMIT 9" READ_BACK,
    "INSERT OR REPLACE INTO sample SELECT * FROM sample LIMIT 9" READ_BACK,
    "UPDATE sample SET to_address = 'new', amount = 1 WHERE rowid % 3000 = 3" READ_BACK,
    "DELETE FROM sample WHERE rowid BETWEEN 50 AND 4200" READ_BACK,
    "SELECT import_transfers('sample', " EXPORT ")" READ_BACK,
    "SELECT import_transfers('sample', " EXPORT ", 'part_of=all')" READ_BACK,
    "SELECT import_balances('sample', CAST('address,balance\nw1,5' AS BLOB), "
    "'units=base')" READ_BACK,
    "ALTER TABLE sample RENAME TO other; DROP TABLE other",
};
enum { OWN_COUNT = sizeof OWN_STATEMENTS / sizeof *OWN_STATEMENTS };

typedef struct {
    unsigned char *bytes;
    sqlite3_int64 size;
} Image;

typedef struct {
    bool known, finds_damage;
    int code;
    uint64_t rows;
} Answer;

static sqlite3 *db;
static Image ledgers[LEDGERS];
static const char *statements[MOST_STATEMENTS];
static size_t statement_count;
static Answer right_answers[LEDGERS][MOST_STATEMENTS];

/* The first connection stays open, and so keeps the library loaded. */
static void connect(void) {
    static sqlite3 *first;
    require((db == first || !sqlite3_close(db)) && !sqlite3_open(":memory:", &db) &&
            !sqlite3_enable_load_extension(db, 1) &&
            !sqlite3_load_extension(db, getenv("FUZZED_LIBRARY"), NULL, NULL) &&
            !sqlite3_exec(db, "SELECT chainconc_config('threads', 1)", NULL, NULL, NULL));
    if (!first) first = db;
}

static Image image_of_database(void) {
    Image image;
    image.bytes = sqlite3_serialize(db, "main", &image.size, 0);
    require(image.bytes != NULL);
    return image;
}

/* On a new connection: sqlite3_deserialize would leave table functions with a freed schema. */
static void restore(Image image) {
    connect();
    unsigned char *copy = sqlite3_malloc64(image.size);
    require(copy && !sqlite3_deserialize(
                        db, "main", memcpy(copy, image.bytes, image.size), image.size, image.size,
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE));
}

static void make_ledgers(void) {
    static char text[8192];
    FILE *file = fopen("test/fuzz/ledgers.sql", "r");
    require(file && fread(text, 1, sizeof text - 1, file) && !fclose(file));
    char *script = text;
    for (int i = 0; i < LEDGERS; i++) {
        char *rule = strstr(script, "\n----");
        if (rule) *rule = '\0';
        connect();
        if (sqlite3_exec(db, script, NULL, NULL, NULL)) puts(sqlite3_errmsg(db));
        require(!sqlite3_errcode(db));
        ledgers[i] = image_of_database();
        if (rule) script = rule + 1;
    }
}

static int add_statement(void *unused, int count, char **values, char **names) {
    (void)unused, (void)count, (void)names;
    statements[statement_count++] = sqlite3_mprintf("%s", values[0]);
    return statement_count == MOST_STATEMENTS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *count, char ***words) {
    (void)count, (void)words;
    make_ledgers();
    sqlite3_hard_heap_limit64(MOST_MEMORY);
    memcpy(statements, OWN_STATEMENTS, sizeof OWN_STATEMENTS);
    statement_count = OWN_COUNT;
    require(!sqlite3_exec(db,
                          "SELECT example FROM chainconc_help WHERE example GLOB '*''sample''*' "
                          "AND kind <> 'window' AND name NOT IN ('write_report', 'ledger_check')",
                          add_statement, NULL, NULL));
    return 0;
}

static Answer run(Image image, const char *sql) {
    restore(image);
    Answer answer = {.known = true};
    while (*sql && !answer.code) {
        sqlite3_stmt *statement;
        answer.code = sqlite3_prepare_v2(db, sql, -1, &statement, &sql);
        while (!answer.code && sqlite3_step(statement) == SQLITE_ROW)
            for (int i = 0; i < sqlite3_column_count(statement); i++) {
                const char *text = (const char *)sqlite3_column_text(statement, i);
                size_t size = sqlite3_column_bytes(statement, i);
                answer.rows = XXH3_64bits_withSeed(text, size, answer.rows);
                answer.finds_damage |= text && strstr(text, "ledger sample is damaged") == text;
            }
        if (!answer.code) answer.code = sqlite3_finalize(statement);
    }
    answer.finds_damage |= answer.code == SQLITE_CORRUPT;
    return answer;
}

static void demand(bool condition, const char *sql, const char *problem) {
    if (!condition) fprintf(stderr, "%s\n%s (%s)\n", sql, problem, sqlite3_errmsg(db));
    require(condition);
}

static void try_statement(int ledger, Image image, size_t which, bool forged) {
    const char *sql = statements[which];
    Answer *right = &right_answers[ledger][which];
    if (!forged && !right->known) *right = run(ledgers[ledger], sql);
    clock_t start = clock();
    Answer got = run(image, sql);
    demand(clock() - start < MOST_SECONDS * CLOCKS_PER_SEC, sql, "took too long");
    demand(got.finds_damage || got.code == SQLITE_OK || got.code == SQLITE_ERROR ||
               got.code == SQLITE_MISMATCH,
           sql, "gave an error that no ledger should");
    demand(forged || got.finds_damage || (got.code == right->code && got.rows == right->rows), sql,
           "gave a wrong answer");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { HEAD = 1 + PICKS };
    if (size < HEAD + EDIT_SIZE || size > HEAD + MOST_EDITS * EDIT_SIZE) return 0;
    int ledger = data[0] % 16 < 14 ? data[0] % 2 : LARGE;
    bool forged = data[0] >= 64;
    restore(ledgers[ledger]);
    for (size_t at = HEAD; at + EDIT_SIZE <= size; at += EDIT_SIZE)
        shadow_edit(db, data + at, forged);
    Image image = image_of_database();
    try_statement(ledger, image, data[1] % OWN_COUNT, forged);
    try_statement(ledger, image, data[2] % (ledger == LARGE ? OWN_COUNT : statement_count), forged);
    sqlite3_free(image.bytes);
    return 0;
}
