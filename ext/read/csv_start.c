/* Finds where the table starts in delimited text. */
#include "base/decimal.h"
#include "read/csv.h"

enum { MOST_TITLE_LINES = 40, SAMPLE_SIZE = 64 << 10 };

typedef struct {
    Context *cx; /* of the result */
    const Text *head;
    Subject subject;
    const char *const *choices;
    TextBlock block;
    Dialect dialect;
    CsvRows rows;
    int addresses, numbers, filled; /* among the cells of the row */
} Search;

static bool start_over(Search *search, char delimiter) {
    TextBlock *block = &search->block;
    const char *first_end =
        memchr(search->head->chars, search->dialect.newline, search->head->size);
    size_t size = MIN(search->head->size, (size_t)(first_end - search->head->chars) + SAMPLE_SIZE);
    memory_free(block->bytes);
    block->bytes = NEW(block->cx, char, size);
    if (!block->bytes) return false;
    memcpy(block->bytes, search->head->chars, size);
    search->dialect.delimiter = delimiter;
    csv_index(block, size, &search->dialect);
    search->rows = (CsvRows){.block = block, .dialect = &search->dialect};
    return !failed(block->cx);
}

/* The next row that is neither blank nor a comment, unquoted and counted. */
static bool next_row(Search *search) {
    CsvRows *rows = &search->rows;
    while (rows->lines_after < MOST_TITLE_LINES && csv_next_row(rows)) {
        search->addresses = search->numbers = search->filled = 0;
        for (int i = 0; i < rows->count; i++) {
            Cell cell = rows->cells[i] = csv_unquote(&search->block, rows->cells[i]);
            Decimal number;
            search->addresses += cell.size >= ADDRESS_TEXT_SIZE && cell_starts_hex(cell);
            search->numbers += cell_starts_hex(cell) || decimal_scan(cell.text, cell.size, &number);
            if (cell.size) search->filled = i + 1;
        }
        if (search->filled && !(rows->cells[0].size > 1 && cell_is(rows->cells[0], "# *")))
            return true;
    }
    return false;
}

static bool start_at_row(Search *search, bool is_header, CsvStart *start) {
    const CsvRows *rows = &search->rows;
    const char **names = is_header ? NEW(search->cx, const char *, rows->count) : NULL;
    for (int i = 0; names && i < rows->count; i++)
        names[i] = cell_words(search->cx, rows->cells[i]);
    start->dialect = search->dialect;
    start->dialect.width = rows->count;
    start->dialect.least_width = search->filled;
    start->offset = is_header ? rows->offset : rows->start;
    start->line = 1 + (is_header ? rows->lines_after : rows->lines_before);
    return !failed(search->cx) && header_from_names(search->cx, names, rows->count, &start->header);
}

/* How many of the names mean something. `complete` if no better header need be sought. */
static int score_header(const Search *search, const Header *header, bool *complete) {
    Mapping mapping;
    mapping_make(&mapping, search->subject, header, NULL);
    int score = 0;
    for (Field field = 0; field < FIELD_COUNT; field++) {
        const char *choice = search->choices[field];
        bool named = choice && *choice != '#' && header_find(header, choice) >= 0;
        score += named || mapping_has(&mapping, field);
    }
    *complete = score >= (search->subject == OF_TRANSFERS ? 3 : 2) &&
                (mapping_has(&mapping, FIELD_TO) || score > 3);
    bool is_list = search->subject == OF_LABELS && mapping_has(&mapping, FIELD_TO);
    return score >= 2 || is_list ? score : 0;
}

static bool find_known_header(Search *search, CsvStart *best) {
    int best_score = 0;
    for (const char *delimiter = ",;\t| "; *delimiter; delimiter++) {
        if ((*delimiter == ' ' && best_score > 1) || !start_over(search, *delimiter)) break;
        while (next_row(search) && search->addresses < 2) {
            CsvStart candidate;
            if (search->addresses || search->numbers * 2 > search->filled) continue;
            if (*delimiter == ' ' && search->numbers) continue;
            if (!start_at_row(search, true, &candidate)) return false;
            bool complete;
            int score = score_header(search, &candidate.header, &complete);
            if (score > best_score || complete) *best = candidate;
            if (complete) return true;
            best_score = MAX(score, best_score);
        }
    }
    return best_score > 0;
}

/* The table starts at the first row with a number or an address, or at a row as wide just above
 * it. True if it has several columns. */
static bool find_first_row(Search *search, char delimiter, CsvStart *start) {
    if (!start_over(search, delimiter) || !next_row(search)) return false;
    CsvStart first = {0}, above = {0};
    if (!start_at_row(search, search->rows.count > 1, &first)) return false;
    bool more = true;
    for (; more && !search->numbers; more = next_row(search))
        if (!start_at_row(search, true, &above)) return false;
    if (!more)
        *start = first;
    else if (above.dialect.least_width >= search->filled)
        *start = above;
    else if (!start_at_row(search, false, start))
        return false;
    return start->dialect.least_width > 1;
}

static bool find_unknown_table(Search *search, CsvStart *start) {
    for (const char *delimiter = "\t;|, "; *delimiter; delimiter++)
        if (find_first_row(search, *delimiter, start) && (*delimiter != ' ' || search->numbers))
            return true;
    find_first_row(search, ',', start);
    return start->header.count > 0;
}

bool csv_find_start(Context *cx, const char *file, const Text *head, Subject subject,
                    const char *const choices[FIELD_COUNT], CsvStart *start) {
    Search *search = NEW(cx, Search, 1);
    if (!search) return false;
    *search = (Search){cx, head, subject, choices, .block = {.cx = cx, .file = file, .line = 1}};
    search->dialect.newline = head->chars[head->size - 1];
    *start = (CsvStart){0};
    bool found = find_known_header(search, start) || find_unknown_table(search, start);
    memory_free(search->block.bytes);
    memory_free(search->block.ends);
    memory_free(search);
    if (!found) return fail(cx, "%s has no table in its first %d lines", file, MOST_TITLE_LINES);
    start->dialect.has_hex =
        memmem(head->chars + start->offset, head->size - start->offset, "0x", 2);
    return !failed(cx);
}
