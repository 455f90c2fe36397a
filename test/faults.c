/* Runs SQL again and again, each time with a fault at a later point, and reports what went wrong:
 *
 *     faults LIBRARY DATABASE KIND MOST_RUNS SQL
 *
 * KIND is memory, io, full or interrupt. After each run the SQL must have failed with the fault's
 * code and changed nothing, or have done just what it does without a fault; and nothing may leak.
 * Every other run is inside a transaction that is committed afterwards, which would keep whatever a
 * failed statement left half done. Prints `ok` and the number of failures, or the first problem. */
#include "base/hash.h"

#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { MEMORY, IO, FULL, INTERRUPT, KINDS, DISARMED = KINDS } Kind;
static const char *const KIND_NAMES[KINDS] = {"memory", "io", "full", "interrupt"};
static const int KIND_CODES[KINDS] = {SQLITE_NOMEM, SQLITE_IOERR, SQLITE_FULL, SQLITE_INTERRUPT};

static Kind armed = DISARMED;
static atomic_long events;
static long fatal_event;

/* A full disk stays full. The other faults happen once, which is harder: a failure that is
 * swallowed then goes unnoticed by what follows. */
static bool strikes(Kind kind) {
    if (kind != armed) return false;
    long event = ++events;
    return kind == FULL ? fatal_event && event >= fatal_event : event == fatal_event;
}

static sqlite3_mem_methods real_memory;

static void *faulty_malloc(int size) {
    return strikes(MEMORY) ? NULL : real_memory.xMalloc(size);
}

static void *faulty_realloc(void *old, int size) {
    return strikes(MEMORY) ? NULL : real_memory.xRealloc(old, size);
}

/* Databases and journals have different methods. */
static sqlite3_vfs *real_vfs, faulty_vfs;
static struct Methods {
    sqlite3_io_methods faulty;
    const sqlite3_io_methods *real;
} methods[4];

static const sqlite3_io_methods *real_methods(const sqlite3_file *file) {
    return ((const struct Methods *)file->pMethods)->real;
}

static int faulty_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
    return strikes(IO) ? SQLITE_IOERR_READ : real_methods(file)->xRead(file, bytes, size, offset);
}

static int faulty_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    if (strikes(IO)) return SQLITE_IOERR_WRITE;
    sqlite3_int64 length = 0;
    real_methods(file)->xFileSize(file, &length);
    if (offset + size > length && strikes(FULL)) return SQLITE_FULL;
    return real_methods(file)->xWrite(file, bytes, size, offset);
}

static int faulty_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                       int *out) {
    (void)vfs;
    int code = real_vfs->xOpen(real_vfs, name, file, flags, out);
    if (code != SQLITE_OK) return code;
    struct Methods *slot = methods;
    while (slot->real && slot->real != file->pMethods) slot++;
    *slot = (struct Methods){*file->pMethods, file->pMethods};
    slot->faulty.xRead = faulty_read;
    slot->faulty.xWrite = faulty_write;
    file->pMethods = &slot->faulty;
    return SQLITE_OK;
}

static int on_progress(void *db) {
    if (strikes(INTERRUPT)) sqlite3_interrupt(db);
    return 0;
}

static void install_faults(void) {
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real_memory);
    sqlite3_mem_methods faulty = real_memory;
    faulty.xMalloc = faulty_malloc;
    faulty.xRealloc = faulty_realloc;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty);
    sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
    real_vfs = sqlite3_vfs_find(NULL);
    faulty_vfs = *real_vfs;
    faulty_vfs.zName = "faulty";
    faulty_vfs.xOpen = faulty_open;
    sqlite3_vfs_register(&faulty_vfs, 1);
}

static void require(bool condition, const char *what) {
    if (condition) return;
    printf("%s\n", what);
    exit(1);
}

/* Steps by hand, as sqlite3_exec does not report a failure to convert a value. */
static int hash_rows(sqlite3 *db, const char *sql, uint64_t *hash) {
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    while (code == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW) {
        Kind kind = armed;
        armed = DISARMED;
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const void *bytes = sqlite3_column_blob(statement, i);
            *hash = XXH3_64bits_withSeed(bytes, sqlite3_column_bytes(statement, i), *hash);
        }
        armed = kind;
    }
    return code == SQLITE_OK ? sqlite3_finalize(statement) : code;
}

static uint64_t hash_database(sqlite3 *db) {
    uint64_t hash = 0;
    sqlite3_stmt *tables;
    sqlite3_prepare_v2(
        db,
        "SELECT format('SELECT * FROM \"%w\"', name) FROM sqlite_schema WHERE type = 'table' "
        "AND rootpage UNION SELECT 'SELECT name, sql FROM sqlite_schema'",
        -1, &tables, NULL);
    while (sqlite3_step(tables) == SQLITE_ROW)
        require(!hash_rows(db, (const char *)sqlite3_column_text(tables, 0), &hash),
                sqlite3_errmsg(db));
    require(!sqlite3_finalize(tables), sqlite3_errmsg(db));
    return hash;
}

typedef struct {
    const char *library, *sql;
    Kind kind;
    unsigned char *image;
    sqlite3_int64 image_size;
} Trial;

typedef struct {
    int code;
    uint64_t rows, database;
    long events;
    char message[200];
} Result;

static sqlite3 *open_database(const char *library, const char *path) {
    sqlite3 *db;
    require(
        !sqlite3_open(path, &db) && !sqlite3_enable_load_extension(db, 1) &&
            !sqlite3_load_extension(db, library, NULL, NULL) &&
            !sqlite3_exec(db, "PRAGMA synchronous = OFF; PRAGMA cache_size = 10", NULL, NULL, NULL),
        "cannot open the database");
    return db;
}

static Result run(const Trial *trial, long event, bool in_transaction) {
    FILE *copy = fopen("faulty.db", "wb");
    require(copy && fwrite(trial->image, trial->image_size, 1, copy) && !fclose(copy),
            "cannot copy");
    sqlite3 *db = open_database(trial->library, "faulty.db");
    sqlite3_progress_handler(db, 1, on_progress, db);
    if (in_transaction) sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    Result result = {0};
    events = 0;
    fatal_event = event;
    armed = trial->kind;
    result.code = hash_rows(db, trial->sql, &result.rows) & 0xff;
    armed = DISARMED;
    result.events = events;
    snprintf(result.message, sizeof result.message, "%s", sqlite3_errmsg(db));
    if (!sqlite3_get_autocommit(db))
        require(!sqlite3_exec(db, "COMMIT", NULL, NULL, NULL), sqlite3_errmsg(db));
    result.database = hash_database(db);
    require(!sqlite3_close(db), "a statement was left open");
    return result;
}

static const char *judge(const Trial *trial, Result got, Result expected, uint64_t before) {
    if (got.code == SQLITE_OK)
        return got.rows == expected.rows && got.database == expected.database
                   ? NULL
                   : "gave another result";
    /* SQLite reports a table that it cannot connect to, for whatever reason, as a plain error. */
    if (got.code != KIND_CODES[trial->kind] && got.code != SQLITE_ERROR) return "gave another code";
    /* A function that writes has committed before the SELECT around it fails. */
    return got.database == before || got.database == expected.database ? NULL
                                                                       : "was left half done";
}

int main(int count, char **words) {
    require(count == 6, "usage: faults LIBRARY DATABASE KIND MOST_RUNS SQL");
    Trial trial = {.library = words[1], .sql = words[5]};
    while (trial.kind < INTERRUPT && strcmp(KIND_NAMES[trial.kind], words[3]) != 0) trial.kind++;
    install_faults();
    sqlite3 *original = open_database(trial.library, words[2]);
    trial.image = sqlite3_serialize(original, "main", &trial.image_size, 0);
    uint64_t before = hash_database(original);
    Result expected[] = {run(&trial, 0, false), run(&trial, 0, true)};
    require(expected[0].code == SQLITE_OK, expected[0].message);
    sqlite3_int64 memory = sqlite3_memory_used();
    long failures = 0, step = 2 * expected[0].events / strtol(words[4], NULL, 10) | 1;
    for (long turn = 2; turn / 2 <= expected[0].events; turn += step) {
        Result got = run(&trial, turn / 2, turn % 2);
        const char *problem = judge(&trial, got, expected[turn % 2], before);
        if (sqlite3_memory_used() != memory) problem = "leaked";
        if (problem)
            printf("fault %ld%s: %s (%s)\n", turn / 2, turn % 2 ? " in a transaction" : "", problem,
                   got.message);
        if (problem) return 1;
        failures += got.code != SQLITE_OK;
    }
    sqlite3_free(trial.image);
    sqlite3_close(original);
    printf("ok %ld\n", failures);
    return 0;
}
