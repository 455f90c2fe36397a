#include "read/record_file.h"

#include "base/sqlite.h"

#ifdef SMALL_BLOCKS /* so that a fuzzer's inputs cross them */
enum { HEAD_SIZE = 1024, BLOCK_SIZE = 128 };
#else
enum { HEAD_SIZE = 128 << 10, BLOCK_SIZE = 256 << 10 };
#endif
enum { MEGABYTE = 1 << 20 };

static void free_context(void *cx) {
    context_free(cx);
}

bool record_file_new_block(Context *cx, const RecordFile *file, TextBlock *block) {
    *block = (TextBlock){.cx = context_new(NULL), .file = file->name};
    if (!block->cx) return fail_with(cx, SQLITE_NOMEM, "out of memory");
    return context_defer(cx, free_context, block->cx) &&
           (file->syntax == SYNTAX_CSV || json_prepare_block(block) ||
            record_file_check(file, block));
}

bool record_file_check(const RecordFile *file, const TextBlock *block) {
    return !failed(block->cx) ||
           fail_with(file->cx, context_code(block->cx), "%s", context_message(block->cx));
}

/* Reads on after the `*size` bytes that the block has, and leaves room for a newline and a NUL. */
static bool read_more(RecordFile *file, TextBlock *block, size_t *size, size_t wanted) {
    if (!RESERVE(block->cx, block->bytes, block->capacity, *size + wanted + 2)) return false;
    size_t goal = *size + wanted - 4;
    while (*size < goal && !file->ended) {
        size_t got = input_read(file->input, block->bytes + *size, goal + 4 - *size);
        file->ended = got == 0;
        *size += got;
    }
    block->bytes[*size] = '\0';
    return !failed(file->cx);
}

/* Sets the block's size to that of its whole records, and returns their lines. */
static int64_t cut_block(const RecordFile *file, TextBlock *block, size_t size) {
    if (file->syntax == SYNTAX_CSV) return csv_index(block, size, &file->dialect);
    const char *last = memrchr(block->bytes, '\n', size);
    block->size = last && (file->syntax == SYNTAX_JSON_LINES || file->ended)
                      ? (size_t)(last + 1 - block->bytes)
                      : 0;
    return count_newlines(block->bytes, block->bytes + block->size, '\n');
}

static bool refuse_long_line(const TextBlock *block) {
    return fail_at_line(block, block->line,
                        "a record is longer than the limit of %d MB, or a quote is never closed",
                        MAX_LINE_MB);
}

static bool may_grow(const RecordFile *file, const TextBlock *block, size_t size) {
    if (file->ended) return fail_at_line(block, block->line, "%s", "a quote is never closed");
    if (file->syntax != SYNTAX_JSON)
        return size < (size_t)MAX_LINE_MB * MEGABYTE || refuse_long_line(block);
    double progress = input_progress(file->input);
    return (double)size < MAX_DOCUMENT_MB * (double)MEGABYTE * (progress ? progress : 1) ||
           fail(block->cx,
                "%s is one JSON value of more than the limit of %d MB; write it as JSON lines, "
                "which have no limit",
                file->name, MAX_DOCUMENT_MB);
}

static void fill_block(RecordFile *file, TextBlock *block, size_t size) {
    char newline = file->dialect.newline;
    do {
        if (!read_more(file, block, &size, MAX(size, BLOCK_SIZE)) || !size) return;
        if (file->ended && block->bytes[size - 1] != newline) block->bytes[size++] = newline;
        file->line += cut_block(file, block, size);
    } while (!block->size && may_grow(file, block, size));
    if (block->size) text_add_bytes(&file->carry, block->bytes + block->size, size - block->size);
    block->bytes[block->size] = '\0';
}

bool record_file_next(RecordFile *file, TextBlock *block) {
    size_t size = file->carry.size;
    if (file->ended && !size) return false;
    block->line = file->line;
    block->size = file->carry.size = 0;
    /* Leave room for the usual carry, or the block would double at once. */
    if (RESERVE(block->cx, block->bytes, block->capacity, size + BLOCK_SIZE + 4096)) {
        if (size) memcpy(block->bytes, file->carry.chars, size);
        fill_block(file, block, size);
    }
    if (failed(block->cx)) {
        file->ended = true;
        file->carry.size = 0;
    }
    return !failed(file->cx) && (block->size || failed(block->cx));
}

bool record_file_scan(const RecordFile *file, const TextBlock *block, RecordVisitor *visit,
                      void *arg) {
    if (failed(block->cx)) return false;
    if (file->syntax == SYNTAX_CSV)
        return csv_scan(block, &file->dialect, &file->mapping, visit, arg);
    return json_scan(block, &file->shape, &file->mapping, visit, arg);
}

bool record_file_rewind(RecordFile *file, bool final) {
    input_rewind(file->input, final);
    file->line = file->first_line;
    file->ended = false;
    file->carry.size = 0;
    for (size_t passed = 0, got = 1; got && passed < file->first_offset; passed += got) {
        char piece[4096];
        got = input_read(file->input, piece, sizeof piece);
        size_t title = MIN(got, file->first_offset - passed);
        text_add_bytes(&file->carry, piece + title, got - title);
    }
    return !failed(file->cx);
}

const char *record_file_column(Context *cx, const RecordFile *file, Field field) {
    const Mapping *mapping = &file->mapping;
    if (mapping->layout->traits & LAYOUT_LOGS && field == FIELD_VALUE) field = FIELD_DATA;
    int column = mapping->column[field];
    if (column < 0) return option_for_field(mapping->layout->subject, field);
    if (mapping->header.names && *mapping->header.names[column])
        return mapping->header.names[column];
    return text_format(cx, "#%d", column + 1);
}

/* Lets the head grow until it has a whole line. */
static bool read_head(RecordFile *file, TextBlock *head) {
    size_t size = 0;
    if (!read_more(file, head, &size, HEAD_SIZE)) return false;
    if (memchr(head->bytes, '\0', MIN(size, 64)))
        return fail(file->cx,
                    "%s is not UTF-8 text; if it is text, name its encoding, as in "
                    "'encoding=UTF-16'",
                    file->name);
    while (!file->ended && size < (size_t)MAX_LINE_MB * MEGABYTE &&
           !memchr(head->bytes, '\n', size) && !memchr(head->bytes, '\r', size))
        if (!read_more(file, head, &size, size)) return false;
    head->size = size;
    return true;
}

static bool start_csv(RecordFile *file, TextBlock *head, const ReadOptions *options,
                      Header *header) {
    int64_t feeds = count_newlines(head->bytes, head->bytes + head->size, '\n');
    int64_t returns = count_newlines(head->bytes, head->bytes + head->size, '\r');
    if (!feeds && !returns && !file->ended) return refuse_long_line(head);
    char newline = returns > 3 * feeds ? '\r' : '\n';
    if (file->ended) head->bytes[head->size++] = newline;
    const char *end = memrchr(head->bytes, newline, head->size);
    Text lines = {.chars = head->bytes, .size = end + 1 - head->bytes};
    CsvStart start;
    if (!csv_find_start(head->cx, file->name, &lines, options->subject, options->columns, &start))
        return false;
    file->dialect = start.dialect;
    file->first_offset += start.offset;
    file->first_line = start.line;
    *header = start.header;
    return true;
}

static bool start_json(RecordFile *file, TextBlock *head, Header *header) {
    if (!json_prepare_block(head)) return false;
    file->dialect.newline = '\n';
    file->syntax = json_is_lines(head) ? SYNTAX_JSON_LINES : SYNTAX_JSON;
    /* Gathering names changes the text, so a head without a record is read anew, longer. */
    while (json_find_columns(head, file->ended, &file->shape, header)) {
        if (header->count || file->ended) return true;
        size_t wanted = 4 * head->size;
        if (head->size >= (size_t)(MAX_LINE_MB - 1) * MEGABYTE) return refuse_long_line(head);
        if (!record_file_rewind(file, false)) return false;
        head->size = file->carry.size;
        if (head->size) memcpy(head->bytes, file->carry.chars, head->size);
        if (!read_more(file, head, &head->size, MIN(wanted, (size_t)MAX_LINE_MB * MEGABYTE)))
            return false;
    }
    return false;
}

static bool starts_json(Cell text) {
    return cell_is(text, "{*") ||
           (cell_is(text, "[*") && cell_is(cell_trim(cell_after(text, 1)), "{*|[*|\"*|]*|"));
}

static bool find_header(RecordFile *file, TextBlock *head, const ReadOptions *options,
                        Header *header) {
    if (!read_head(file, head)) return false;
    if (head->size >= 3 && memcmp(head->bytes, "\xef\xbb\xbf", 3) == 0) {
        file->first_offset = 3;
        head->size -= 3;
        memmove(head->bytes, head->bytes + 3, head->size + 1);
    }
    Cell text = cell_trim((Cell){head->bytes, head->size});
    if (!text.size) return fail(file->cx, "%s is empty", file->name);
    if (cell_is(text, "<!doctype*|<html*|<?xml*"))
        return fail(file->cx, "%s is a web page, not an export; download it again", file->name);
    if (starts_json(text)) return start_json(file, head, header);
    if (cell_is(cell_take_item(&text, "\n"), "//*|#*|```*") && starts_json(cell_trim(text)))
        return fail(file->cx, "%s has a comment above its JSON; remove that line", file->name);
    return start_csv(file, head, options, header);
}

bool record_file_open(Context *cx, Location location, const ReadOptions *options,
                      RecordFile *file) {
    *file = (RecordFile){cx,
                         location.name,
                         input_open(cx, location, options->encoding),
                         .shape.subject = options->subject,
                         .first_line = 1,
                         .carry.cx = cx};
    TextBlock head = {.cx = cx, .file = file->name, .line = 1};
    Header header;
    if (!file->input || !find_header(file, &head, options, &header)) return false;
    memory_free(head.bytes);
    return mapping_for_file(cx, file->name, &header, options, &file->mapping);
}
