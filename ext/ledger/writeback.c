#include "ledger/writeback.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { CHUNKS_BETWEEN = 16, DESCRIPTORS_TRIED = 256 };

#ifdef SYNC_FILE_RANGE_WRITE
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
static int find_written_file(const Store *store) {
    const char *database = sqlite3_db_filename(store->db, store->schema);
    if (!database || !*database) return -1;
    int log = find_descriptor(sqlite3_filename_wal(database));
    return log >= 0 ? log : find_descriptor(database);
}
#endif

void writeback_after_chunk(Writeback *writeback, const Store *store) {
    if (++writeback->chunks % CHUNKS_BETWEEN) return;
#ifdef SYNC_FILE_RANGE_WRITE
    if (writeback->chunks == CHUNKS_BETWEEN) writeback->descriptor = find_written_file(store);
    if (writeback->descriptor >= 0)
        sync_file_range(writeback->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
#else
    (void)store;
#endif
}
