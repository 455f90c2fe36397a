#include "base/file.h"

#include "base/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_all(int descriptor, const Text *content) {
    for (size_t done = 0; done < content->size;) {
        ssize_t written = write(descriptor, content->chars + done, content->size - done);
        if (written < 0 && errno != EINTR) return false;
        done += MAX(written, 0);
    }
    return fsync(descriptor) == 0;
}

static bool fail_to_write(Context *cx, const char *path) {
    return fail(cx, "cannot write %s: %s", path, strerror(errno));
}

bool file_replace(Context *cx, const char *path, const Text *content) {
    char resolved[PATH_MAX];
    struct stat old;
    bool exists = realpath(path, resolved) && stat(resolved, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return fail(cx, "cannot write %s: it is not a regular file", path);
    if (exists && access(resolved, W_OK) != 0) return fail_to_write(cx, path);
    const char *target = exists ? resolved : path;
    uint64_t nonce;
    sqlite3_randomness(sizeof nonce, &nonce);
    const char *draft = text_format(cx, "%s.%016llx", target, nonce);
    if (!draft) return false;
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return fail_to_write(cx, path);
    if ((exists && fchmod(descriptor, old.st_mode & 0777) != 0) || !write_all(descriptor, content))
        fail_to_write(cx, path);
    if (close(descriptor) != 0 || (!failed(cx) && rename(draft, target) != 0))
        fail_to_write(cx, path);
    if (failed(cx)) unlink(draft);
    return !failed(cx);
}
