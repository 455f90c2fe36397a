/* Runs SQL again and again, each time with a fault at a later point, and reports what went wrong:
 *
 *     faults LIBRARY DATABASE KIND MOST_RUNS SQL
 *
 * After each run the SQL must have failed for the fault's reason and changed nothing, or have done
 * just what it does without a fault; and nothing may leak. SQL that writes meets each fault twice,
 * the second time inside a transaction that is committed afterwards, which would keep whatever a
 * failed statement left half done. Prints `ok` and how many runs failed, or the first problem. */
#include "base/hash.h"

#include <errno.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum {
    NOWHERE,
    ALLOCATION,
    READ_OR_WRITE,
    GROWTH,
    WRITE,
    INTERRUPTION,
    PROGRESS_HANDLER
} Place;

/* A fault that happens once is the harder: if it is swallowed, what follows does not notice. */
typedef struct {
    const char *name;
    Place place;
    bool lasts;
    int code;
    const char *words; /* of a plain error that passes it on */
} Fault;

static const Fault FAULTS[] = {
    {"memory", ALLOCATION, false, SQLITE_NOMEM, "out of memory"},
    {"starved", ALLOCATION, true, SQLITE_NOMEM, "out of memory"},
    {"io", READ_OR_WRITE, false, SQLITE_IOERR, "Input/output error"},
    {"full", GROWTH, true, SQLITE_FULL, "No space left on device"},
    {"interrupt", INTERRUPTION, false, SQLITE_INTERRUPT, "interrupted"},
    {"timeout", PROGRESS_HANDLER, false, SQLITE_INTERRUPT, "interrupted"},
    {"kill", WRITE, false, SQLITE_ABORT, "killed"},
};

static const Fault *fault;
static atomic_bool armed;
static atomic_long events;
static long fatal_event, writes;

static bool strikes(Place place) {
    if (!armed || place != fault->place) return false;
    long event = ++events;
    return fatal_event && (fault->lasts ? event >= fatal_event : event == fatal_event);
}

/* The library reads exports and writes reports without SQLite, so these stand in for libc's. */
ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset) {
    if (!strikes(READ_OR_WRITE)) return syscall(SYS_pread64, fd, buf, nbytes, offset);
    errno = EIO;
    return -1;
}

ssize_t write(int fd, const void *buf, size_t n) {
    if (!strikes(READ_OR_WRITE) && !strikes(GROWTH)) return syscall(SYS_write, fd, buf, n);
    errno = fault->place == GROWTH ? ENOSPC : EIO;
    return -1;
}

static sqlite3_mem_methods real_memory;

static void *faulty_malloc(int size) {
    return strikes(ALLOCATION) ? NULL : real_memory.xMalloc(size);
}

static void *faulty_realloc(void *old, int size) {
    return strikes(ALLOCATION) ? NULL : real_memory.xRealloc(old, size);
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
    return strikes(READ_OR_WRITE) ? SQLITE_IOERR_READ
                                  : real_methods(file)->xRead(file, bytes, size, offset);
}

static int faulty_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    writes++;
    if (strikes(WRITE)) raise(SIGKILL);
    if (strikes(READ_OR_WRITE)) return SQLITE_IOERR_WRITE;
    sqlite3_int64 length = 0;
    real_methods(file)->xFileSize(file, &length);
    if (offset + size > length && strikes(GROWTH)) return SQLITE_FULL;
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
    if (strikes(INTERRUPTION)) sqlite3_interrupt(db);
    return strikes(PROGRESS_HANDLER);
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
        bool was_armed = atomic_exchange(&armed, false);
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const void *bytes = sqlite3_column_blob(statement, i);
            *hash = XXH3_64bits_withSeed(bytes, sqlite3_column_bytes(statement, i), *hash);
        }
        armed = was_armed;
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
    unsigned char *image;
    sqlite3_int64 image_size;
    uint64_t database; /* its hash before the SQL */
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

static void restore_database(const Trial *trial) {
    unlink("faulty.db-journal"); /* of a run that crashed */
    unlink("faulty.db-wal");
    unlink("faulty.db"); /* a file that is truncated and rewritten would go to the disk at once */
    FILE *copy = fopen("faulty.db", "wb");
    require(copy && fwrite(trial->image, trial->image_size, 1, copy) && !fclose(copy),
            "cannot copy");
    writes = 0;
}

static Result run(const Trial *trial, long event, bool in_transaction) {
    if (writes) restore_database(trial);
    sqlite3 *db = open_database(trial->library, "faulty.db");
    sqlite3_progress_handler(db, 1, on_progress, db);
    if (in_transaction) sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    Result result = {0};
    events = 0;
    fatal_event = event;
    armed = true;
    result.code = hash_rows(db, trial->sql, &result.rows) & 0xff;
    armed = false;
    result.events = events;
    snprintf(result.message, sizeof result.message, "%s", sqlite3_errmsg(db));
    if (!sqlite3_get_autocommit(db))
        require(!sqlite3_exec(db, "COMMIT", NULL, NULL, NULL), sqlite3_errmsg(db));
    result.database = writes ? hash_database(db) : trial->database;
    require(!sqlite3_close(db), "a statement was left open");
    return result;
}

/* What the next process finds after one that was killed. */
static Result run_and_die(const Trial *trial, long event, bool in_transaction) {
    restore_database(trial);
    pid_t child = fork();
    if (!child) _exit(run(trial, event, in_transaction).code);
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child &&
                (WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : !status),
            "the process ended in another way");
    sqlite3 *db = open_database(trial->library, "faulty.db");
    Result result = {SQLITE_ABORT, .database = hash_database(db), .message = "killed"};
    sqlite3_close(db);
    return result;
}

static const char *judge(const Trial *trial, const Result *got, const Result *expected) {
    if (got->code == SQLITE_OK)
        return got->rows == expected->rows && got->database == expected->database
                   ? NULL
                   : "gave another result";
    if (got->code != fault->code && !strstr(got->message, fault->words) &&
        !strstr(got->message, "vtable constructor failed"))
        return "failed for another reason";
    /* SQLite calls the progress handler once more after a statement is done, and an import is done
     * by the time the SELECT around it can be interrupted again. A log is written out after a
     * commit. */
    bool came_late = got->database == expected->database &&
                     (fault->place == PROGRESS_HANDLER || fault->place == WRITE ||
                      (fault->place == INTERRUPTION && strstr(trial->sql, "SELECT import")));
    return got->database == trial->database || came_late ? NULL : "failed but changed the database";
}

int main(int count, char **words) {
    require(count == 6, "usage: faults LIBRARY DATABASE KIND MOST_RUNS SQL");
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++)
        if (strcmp(FAULTS[i].name, words[3]) == 0) fault = &FAULTS[i];
    require(fault, "KIND is memory, starved, io, full, interrupt, timeout or kill");
    install_faults();
    Trial trial = {.library = words[1], .sql = words[5]};
    sqlite3 *original = open_database(trial.library, words[2]);
    trial.image = sqlite3_serialize(original, "main", &trial.image_size, 0);
    trial.database = hash_database(original);
    restore_database(&trial);
    Result expected = run(&trial, 0, false);
    require(expected.code == SQLITE_OK, expected.message);
    long ways = writes ? 2 : 1, turns = ways * expected.events;
    if (writes) turns = ways * MAX(expected.events, run(&trial, 0, true).events);
    sqlite3_int64 memory = sqlite3_memory_used();
    long failures = 0, step = turns / strtol(words[4], NULL, 10) | 1;
    for (long turn = step / 2; turn < turns; turn += step) {
        long event = turn / ways + 1;
        Result got = (fault->place == WRITE ? run_and_die : run)(&trial, event, turn % ways);
        const char *problem = judge(&trial, &got, &expected);
        if (sqlite3_memory_used() != memory) problem = "leaked";
        if (problem)
            printf("fault %ld of %ld%s: %s (%s)\n", event, expected.events,
                   turn % ways ? " in a transaction" : "", problem, got.message);
        if (problem) return 1;
        failures +=
            got.code != SQLITE_OK && (fault->place != WRITE || got.database == trial.database);
    }
    sqlite3_free(trial.image);
    sqlite3_close(original);
    printf("ok %ld\n", failures);
    return 0;
}
