#include "read/csv.h"

#include "base/cpu.h"

ALWAYS_INLINE bool next_row(CsvRows *rows) {
    const TextBlock *block = rows->block;
    if (rows->next_end == block->end_count) return false;
    char *bytes = block->bytes;
    const char newline = rows->dialect->newline;
    const bool keep_empty = rows->dialect->delimiter != ' ';
    const uint32_t *end = block->ends + rows->next_end;
    size_t start = rows->start = rows->offset;
    int count = 0;
    rows->lines_before = rows->lines_after++;
    do {
        if (count == MAX_COLUMNS)
            return fail_at_line(block, block->line + rows->lines_before,
                                "more than the limit of %d columns", MAX_COLUMNS);
        rows->cells[count] = (Cell){bytes + start, *end - start};
        count += keep_empty || *end > start;
        start = *end + 1;
    } while (bytes[*end++] != newline);
    if (block->has_quoted_newlines)
        rows->lines_after += count_newlines(bytes + rows->start, bytes + start - 1, newline);
    rows->count = count;
    rows->offset = start;
    rows->next_end = end - block->ends;
    return true;
}

bool csv_next_row(CsvRows *rows) {
    return next_row(rows);
}

static Cell undouble_quotes(Cell cell) {
    size_t size = 0;
    for (size_t i = 0; i < cell.size; i++) {
        cell.text[size++] = cell.text[i];
        i += cell.text[i] == '"' && i + 1 < cell.size && cell.text[i + 1] == '"';
    }
    return (Cell){cell.text, size};
}

/* Has no padding or quotes, as nearly every cell of a large file. */
ALWAYS_INLINE bool is_bare(Cell cell) {
    return cell.size && (signed char)cell.text[0] > '"' &&
           (signed char)cell.text[cell.size - 1] > '"';
}

ALWAYS_INLINE Cell strip_quotes(Cell cell) {
    if (cell.size && cell.text[cell.size - 1] == '\r') cell.size--;
    cell = cell_trim(cell);
    if (cell.size < 2 || cell.text[0] != '"' || cell.text[cell.size - 1] != '"') return cell;
    return cell_trim((Cell){cell.text + 1, cell.size - 2});
}

ALWAYS_INLINE Cell unquote(const TextBlock *block, Cell written) {
    if (is_bare(written)) return written;
    Cell cell = strip_quotes(written);
    bool doubled = block->has_doubled_quotes && cell.size && memchr(cell.text, '"', cell.size);
    return doubled && *cell_trim(written).text == '"' ? undouble_quotes(cell) : cell;
}

Cell csv_unquote(const TextBlock *block, Cell cell) {
    return unquote(block, cell);
}

typedef enum { ROW_DATA, ROW_IGNORED, ROW_FOOTER, ROW_BAD } RowKind;

static Cell cell_of(const CsvRows *rows, int column) {
    return column >= 0 && column < rows->count ? strip_quotes(rows->cells[column]) : (Cell){0};
}

/* As where pages were joined with `cat`. */
static bool repeats_header(const CsvRows *rows, const Header *header) {
    if (!header->names || rows->count < rows->dialect->least_width) return false;
    for (int i = 0; i < MIN(rows->count, header->count); i++) {
        Cell cell = cell_of(rows, i);
        if (!text_equals(cell.text, cell.size, header->names[i])) return false;
    }
    return true;
}

static bool is_footer(const CsvRows *rows, const Mapping *mapping, Cell first, Cell address) {
    for (int i = 0; i < rows->count; i++)
        if (cell_starts_hex(cell_of(rows, i))) return false;
    if (cell_is(first, "total|totals|total:|total *|grand total|sum|subtotal"))
        return !address.size || address.text == first.text || rows->dialect->has_hex;
    if (!rows->dialect->has_hex || !first.text) return false;
    bool lacks_value =
        mapping_has(mapping, FIELD_VALUE) && !cell_of(rows, mapping->column[FIELD_VALUE]).size;
    if (rows->count >= rows->dialect->least_width) return !address.size || lacks_value;
    return !char_is_digit(*first.text) && *first.text != '"';
}

static RowKind check_width(const CsvRows *rows, const Mapping *mapping) {
    const Dialect *dialect = rows->dialect;
    int used = rows->count;
    while (used > dialect->width && !cell_of(rows, used - 1).size) used--;
    bool may_be_short = mapping->layout->subject == OF_LABELS;
    if (used <= dialect->width && (used >= dialect->least_width || may_be_short)) return ROW_DATA;
    (void)fail_at_line(rows->block, rows->block->line + rows->lines_before,
                       "%d cells where the %s has %d; %s", used,
                       mapping->header.names ? "header" : "first row", dialect->least_width,
                       used > dialect->width ? "a cell that holds the delimiter needs quotes"
                                             : "the line may have been cut short");
    return ROW_BAD;
}

static RowKind classify_row(const CsvRows *rows, const Mapping *mapping) {
    Cell first = {0}, address = cell_of(rows, mapping->column[FIELD_TO]);
    for (int i = 0; i < rows->count && !first.size; i++) first = cell_of(rows, i);
    if (!first.size || repeats_header(rows, &mapping->header)) return ROW_IGNORED;
    bool unlike_data = rows->count != rows->dialect->width || first.text == address.text;
    if (unlike_data && cell_is(first, "#*")) return ROW_IGNORED;
    return is_footer(rows, mapping, first, address) ? ROW_FOOTER : check_width(rows, mapping);
}

bool csv_scan(const TextBlock *block, const Dialect *dialect, const Mapping *mapping,
              RecordVisitor *visit, void *arg) {
    Field fields[FIELD_COUNT];
    int field_count = 0;
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (mapping_has(mapping, field)) fields[field_count++] = field;
    int telling = MAX(mapping->column[mapping_has(mapping, FIELD_TO) ? FIELD_TO : FIELD_TOKEN], 0);
    CsvRows rows = {.block = block, .dialect = dialect};
    Record record = {0};
    while (next_row(&rows)) {
        for (int line = 0; line < 3; line++)
            __builtin_prefetch(block->bytes + rows.offset + 512 + 64 * line, 1);
        bool plainly_data =
            rows.count == dialect->width && *rows.cells[0].text != '#' &&
            (cell_starts_hex(rows.cells[telling]) || cell_starts_hex(cell_of(&rows, telling)));
        RowKind kind = plainly_data ? ROW_DATA : classify_row(&rows, mapping);
        if (kind == ROW_BAD) return false;
        if (kind == ROW_IGNORED) continue;
        record.line = block->line + rows.lines_before;
        record.is_footer = kind == ROW_FOOTER;
        for (int i = 0; i < field_count; i++) {
            int column = mapping->column[fields[i]];
            Cell *cell = &record.cell[fields[i]];
            *cell = column < rows.count ? unquote(block, rows.cells[column]) : (Cell){0};
            if (block->has_doubled_quotes && column < rows.count) rows.cells[column] = *cell;
        }
        if (!visit(arg, &record)) return false;
    }
    return !failed(block->cx);
}
