/* A writer beside readers in threads and in forked processes: concurrent LIBRARY DATABASE
 *
 * Each transaction keeps the ledger's minted and held totals equal to 1,000 times a counter in
 * another table. A reader that sees anything else saw half a transaction. Prints `ok`. */
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TRANSACTIONS = 24, READERS = 2 };

typedef struct {
    const char *library, *database;
} Paths;

static void require(bool condition, const char *what) {
    if (condition) return;
    printf("%s\n", what);
    fflush(stdout);
    _exit(1);
}

static void execute(sqlite3 *db, const char *sql) {
    int code = sqlite3_exec(db, sql, NULL, NULL, NULL);
    require(code == SQLITE_OK, sqlite3_errmsg(db));
}

static sqlite3 *connect(const Paths *paths) {
    sqlite3 *db;
    require(!sqlite3_open(paths->database, &db) && !sqlite3_busy_timeout(db, 60000) &&
                !sqlite3_enable_load_extension(db, 1) &&
                !sqlite3_load_extension(db, paths->library, NULL, NULL),
            "cannot open the database");
    execute(db, "SELECT chainconc_config('threads', 3); PRAGMA synchronous = OFF");
    return db;
}

static void *read_until_done(void *paths) {
    sqlite3 *db = connect(paths);
    sqlite3_stmt *query;
    sqlite3_prepare_v2(db,
                       "SELECT n, (SELECT total FROM concentration('t')) = 1000 * n AND "
                       "(SELECT total(amount) FROM t) = 1000 * n FROM counter",
                       -1, &query, NULL);
    for (int seen = 0; seen < TRANSACTIONS; sqlite3_reset(query)) {
        int code = sqlite3_step(query);
        require(code == SQLITE_ROW, sqlite3_errmsg(db));
        require(sqlite3_column_int(query, 1), "a reader saw half a transaction");
        seen = sqlite3_column_int(query, 0);
        usleep(2000);
    }
    sqlite3_finalize(query);
    sqlite3_close(db);
    return NULL;
}

static void write_all(const Paths *paths) {
    sqlite3 *db = connect(paths);
    for (int i = 0; i < TRANSACTIONS; i++)
        execute(db,
                "BEGIN IMMEDIATE;"
                "WITH RECURSIVE k(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM k WHERE i < 1100) "
                "INSERT INTO t(from_address, to_address, value) "
                "SELECT printf('0x%040d', 0), i * n, 1 FROM k, counter;"
                "DELETE FROM t WHERE rowid IN (SELECT rowid FROM t LIMIT 100 OFFSET 5);"
                "UPDATE counter SET n = n + 1; COMMIT");
    sqlite3_close(db);
}

int main(int count, char **words) {
    require(count == 3, "usage: concurrent LIBRARY DATABASE");
    Paths paths = {words[1], words[2]};
    /* The parent has used threads before it forks. */
    sqlite3 *db = connect(&(Paths){words[1], ":memory:"});
    execute(db, "CREATE VIEW v(sender, recipient, value) AS VALUES (1, 2, 3); SELECT * FROM "
                "spec_grid('v')");
    for (int i = 0; i < READERS; i++) {
        if (fork()) continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* or it would wait for ever for a writer that failed */
        read_until_done(&paths);
        _exit(0);
    }
    pthread_t threads[READERS];
    for (int i = 0; i < READERS; i++) pthread_create(&threads[i], NULL, read_until_done, &paths);
    write_all(&paths);
    for (int i = 0, status; i < READERS; i++) {
        pthread_join(threads[i], NULL);
        require(wait(&status) > 0 && status == 0, "a forked reader failed");
    }
    sqlite3_close(db);
    puts("ok");
    return 0;
}
