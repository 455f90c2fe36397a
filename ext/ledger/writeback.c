#include "ledger/writeback.h"

#include "base/parallel.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BYTES_BETWEEN = 4 << 20, DESCRIPTORS_TRIED = 256 };

struct Writeback {
    Context *cx;
    sqlite3 *db;
    const char *schema;
    size_t bytes;
    int descriptor;
    pthread_t thread;
    sem_t wanted;
    bool running;
    atomic_bool ending;
};

Writeback *writeback_new(Context *cx, sqlite3 *db, const char *schema) {
    Writeback *writeback = NEW(cx, Writeback, 1);
    if (writeback) *writeback = (Writeback){cx, db, .schema = schema};
    return writeback;
}

/* SQLite's own, because closing another one would drop the locks that it holds on the file. */
static int find_descriptor(const char *path) {
    struct stat wanted, found;
    if (!path || stat(path, &wanted) != 0) return -1;
    for (int descriptor = 0; descriptor < DESCRIPTORS_TRIED; descriptor++)
        if (fstat(descriptor, &found) == 0 && found.st_ino == wanted.st_ino &&
            found.st_dev == wanted.st_dev)
            return descriptor;
    return -1;
}

/* The write-ahead log, if there is one, is where the pages go. */
static int find_written_file(const Writeback *writeback) {
    const char *database = sqlite3_db_filename(writeback->db, writeback->schema);
    if (!database || !*database) return -1;
    int log = find_descriptor(sqlite3_filename_wal(database));
    return log >= 0 ? log : find_descriptor(database);
}

static void *sync_when_wanted(void *arg) {
    Writeback *writeback = arg;
    while (sem_wait(&writeback->wanted) == 0) {
        while (sem_trywait(&writeback->wanted) == 0) {
        }
        if (writeback->ending) break;
        /* The system reports a lost write once, so SQLite's own sync would no longer hear of it. */
        if (fdatasync(writeback->descriptor) != 0 && errno != EBADF && errno != EINVAL)
            context_fail(writeback->cx, SQLITE_IOERR_FSYNC, "disk I/O error");
    }
    return NULL;
}

static void end_syncing(void *arg) {
    Writeback *writeback = arg;
    writeback->ending = true;
    sem_post(&writeback->wanted);
    if (writeback->running) pthread_join(writeback->thread, NULL);
    sem_destroy(&writeback->wanted);
}

static void begin_syncing(Writeback *writeback) {
    Context *cx = writeback->cx;
    writeback->descriptor = find_written_file(writeback);
    if (writeback->descriptor < 0 || thread_count(cx) == 1 ||
        !sql_pragma(cx, writeback->db, writeback->schema, "synchronous") ||
        sem_init(&writeback->wanted, 0, 0) != 0 || !context_defer(cx, end_syncing, writeback))
        return;
    writeback->running = thread_start(&writeback->thread, sync_when_wanted, writeback);
}

void writeback_count(Writeback *writeback, size_t bytes_written) {
    size_t steps = writeback->bytes / BYTES_BETWEEN;
    writeback->bytes += bytes_written;
    if (writeback->bytes / BYTES_BETWEEN == steps) return;
    if (!steps) begin_syncing(writeback);
    if (writeback->running) sem_post(&writeback->wanted);
}
