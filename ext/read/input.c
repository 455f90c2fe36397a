#include "read/input.h"

#include "base/hash.h"
#include "base/sqlite.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <iconv.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { STAGING_SIZE = 64 << 10, MOST_KEPT = 32 << 20, POLL_MILLISECONDS = 50 };

struct Input {
    XXH3_state_t hash;
    Context *cx;
    Location location;
    int descriptor;
    size_t offset;

    bool is_pipe, keeping;
    Text kept;

    unsigned char *packed; /* NULL unless gzipped */
    z_stream inflater;
    bool between_members;

    const char *encoding;
    iconv_t converter;
    char *encoded, *unconverted;
    size_t unconverted_size;
};

Location *locations_matching(Context *cx, const char *pattern, size_t *count) {
    glob_t found = {0};
    bool literal = access(pattern, F_OK) == 0 || !strpbrk(pattern, "*?[~");
    if (!literal && glob(pattern, GLOB_TILDE, NULL, &found) != 0) {
        globfree(&found);
        context_fail(cx, SQLITE_ERROR, "no file matches %s", pattern);
        return NULL;
    }
    *count = literal ? 1 : found.gl_pathc;
    Location *locations = NEW_ZEROED(cx, Location, *count);
    for (size_t i = 0; locations && i < *count; i++)
        locations[i].name = text_copy(cx, literal ? pattern : found.gl_pathv[i]);
    globfree(&found);
    return failed(cx) ? NULL : locations;
}

static bool fail_to_read(Input *input, const char *why) {
    return fail(input->cx, "cannot read %s: %s", input->location.name, why);
}

/* Waits in short spells, so that a silent pipe can be interrupted. */
static size_t read_pipe(Input *input, void *into, size_t size) {
    struct pollfd wanted = {input->descriptor, POLLIN, 0};
    while (keep_going(input->cx)) {
        if (poll(&wanted, 1, POLL_MILLISECONDS) <= 0) continue;
        ssize_t got = read(input->descriptor, into, size);
        if (got > 0 && input->keeping) text_add_bytes(&input->kept, into, got);
        if (got >= 0) return got;
        if (errno != EAGAIN && errno != EINTR) return fail_to_read(input, strerror(errno));
    }
    return 0;
}

static size_t read_some(Input *input, void *into, size_t size) {
    const char *held = input->is_pipe ? input->kept.chars : input->location.bytes;
    size_t held_size = input->is_pipe ? input->kept.size : input->location.size;
    if (held && input->offset < held_size) {
        size = MIN(size, held_size - input->offset);
        memcpy(into, held + input->offset, size);
        return size;
    }
    if (input->is_pipe) return read_pipe(input, into, size);
    if (held) return 0;
    ssize_t got = pread(input->descriptor, into, size, (off_t)input->offset);
    return got >= 0 ? (size_t)got : fail_to_read(input, strerror(errno));
}

static size_t read_raw(Input *input, void *into, size_t size) {
    size_t done = 0;
    for (size_t got; done < size && (got = read_some(input, (char *)into + done, size - done));) {
        done += got;
        input->offset += got;
    }
    return done;
}

static size_t read_unpacked(Input *input, char *into, size_t size) {
    if (!input->packed) return read_raw(input, into, size);
    z_stream *stream = &input->inflater;
    stream->next_out = (unsigned char *)into;
    stream->avail_out = (unsigned)size;
    while (stream->avail_out) {
        if (!stream->avail_in) {
            if (!keep_going(input->cx)) return 0;
            stream->next_in = input->packed;
            stream->avail_in = (unsigned)read_raw(input, input->packed, STAGING_SIZE);
            if (!stream->avail_in && input->between_members) break;
            if (!stream->avail_in) return fail_to_read(input, "the gzip data is cut short");
        }
        int code = inflate(stream, Z_NO_FLUSH);
        input->between_members = code == Z_STREAM_END;
        if (code == Z_STREAM_END) code = inflateReset(stream);
        if (code == Z_MEM_ERROR) return fail_with(input->cx, SQLITE_NOMEM, "out of memory");
        if (code != Z_OK) return fail_to_read(input, "the gzip data is damaged");
    }
    return size - stream->avail_out;
}

static size_t read_converted(Input *input, char *into, size_t size) {
    for (size_t room = size;;) {
        size_t done =
            iconv(input->converter, &input->unconverted, &input->unconverted_size, &into, &room);
        if (done == (size_t)-1 && errno == E2BIG) return size - room;
        if (done == (size_t)-1 && errno != EINVAL) break;
        size_t left = input->unconverted_size;
        input->unconverted = memmove(input->encoded, input->unconverted, left);
        input->unconverted_size += read_unpacked(input, input->encoded + left, STAGING_SIZE - left);
        if (!input->unconverted_size) return size - room;
        if (input->unconverted_size == left) break;
    }
    return fail(input->cx, "%s is not valid %s; check 'encoding='", input->location.name,
                input->encoding);
}

size_t input_read(Input *input, char *into, size_t size) {
    size = input->encoding ? read_converted(input, into, size) : read_unpacked(input, into, size);
    if (failed(input->cx)) return 0;
    XXH3_64bits_update(&input->hash, into, size);
    return size;
}

void input_rewind(Input *input, bool final) {
    input->offset = 0;
    input->keeping = !final;
    XXH3_64bits_reset(&input->hash);
    if (input->packed) inflateReset(&input->inflater);
    input->inflater.avail_in = 0;
    input->between_members = false;
    if (input->encoding) iconv(input->converter, NULL, NULL, NULL, NULL);
    input->unconverted_size = 0;
}

bool input_can_look_further(const Input *input) {
    return input->kept.size < MOST_KEPT;
}

double input_progress(const Input *input) {
    return input->location.size ? MIN((double)input->offset / (double)input->location.size, 1) : 0;
}

uint64_t input_hash(const Input *input) {
    return XXH3_64bits_digest(&input->hash);
}

static void input_close(void *resource) {
    Input *input = resource;
    if (input->descriptor >= 0) close(input->descriptor);
    if (input->packed) inflateEnd(&input->inflater);
    if (input->encoding) iconv_close(input->converter);
}

static bool open_path(Input *input) {
    struct stat status;
    input->descriptor = open(input->location.name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return fail(input->cx, "cannot open %!.300s: %s", input->location.name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail_to_read(input,
                            "it is a directory; name its files with a pattern such as *.csv");
    input->is_pipe = !S_ISREG(status.st_mode);
    input->location.size = input->is_pipe ? 0 : (size_t)status.st_size;
    return true;
}

static bool start_inflating(Input *input) {
    enum { GZIP_HEADER = 16 };
    input->packed = NEW(input->cx, unsigned char, STAGING_SIZE);
    return input->packed && (inflateInit2(&input->inflater, GZIP_HEADER + MAX_WBITS) == Z_OK ||
                             fail_with(input->cx, SQLITE_NOMEM, "out of memory"));
}

static bool start_converting(Input *input, const char *encoding) {
    input->unconverted = input->encoded = NEW(input->cx, char, STAGING_SIZE);
    if (!input->encoded) return false;
    input->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)input->converter == -1)
        return fail(input->cx, "unknown encoding %Q; `iconv -l` lists them", encoding);
    input->encoding = encoding;
    return true;
}

/* The path goes into the command only if no shell or SQL could take it for anything else. */
static bool refuse_parquet(Input *input) {
    const char *path = input->location.name;
    for (const char *c = path; *c; c++)
        if (input->location.bytes || strchr("'\"`$\\!", *c) || (unsigned char)*c < ' ')
            path = "FILE.parquet";
    return fail(input->cx,
                "%s is Parquet; pipe it in and give '/dev/stdin' as the path: duckdb -c \"COPY "
                "(FROM '%s') TO '/dev/stdout' (FORMAT csv)\" | sqlite3 ...",
                input->location.name, path);
}

static bool check_container(Input *input) {
    static const struct {
        const char *magic, *remedy;
    } REFUSED[] = {
        {"PK\3\4", "it is a zip archive or a workbook; unzip it, or save the sheet as CSV"},
        {"\xd0\xcf\x11\xe0", "it is a workbook; save the sheet as CSV"},
        {"\x28\xb5\x2f\xfd", "it is compressed with zstd; pipe it through zstdcat"},
        {"\xfd\x37zX", "it is compressed with xz; pipe it through xzcat"},
        {"BZh9", "it is compressed with bzip2; pipe it through bzcat"},
    };
    char magic[4] = {0};
    read_raw(input, magic, sizeof magic);
    if (memcmp(magic, "\x1f\x8b", 2) == 0) return start_inflating(input);
    if (memcmp(magic, "PAR1", 4) == 0) return refuse_parquet(input);
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        if (memcmp(magic, REFUSED[i].magic, 4) == 0) return fail_to_read(input, REFUSED[i].remedy);
    return !failed(input->cx);
}

Input *input_open(Context *cx, Location location, const char *encoding) {
    Input *input = NEW(cx, Input, 1);
    if (!input) return NULL;
    *input =
        (Input){.cx = cx, .location = location, .descriptor = -1, .keeping = true, .kept.cx = cx};
    if (!context_defer(cx, input_close, input) || (!location.bytes && !open_path(input)) ||
        !check_container(input) || (encoding && !start_converting(input, encoding)))
        return NULL;
    input_rewind(input, false);
    return input;
}
