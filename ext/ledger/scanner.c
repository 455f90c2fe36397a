#include "ledger/scanner.h"

#include "ledger/chunk.h"
#include "ledger/dictionary.h"
#include "ledger/filters.h"
#include "ledger/pending.h"

enum { STARTS_BEFORE_INDEX = 8, MOST_ROWS_READ_ALONE = 4 };

/* The columns that can be searched by equality, each as one 32-bit word for each row. */
enum { BY_FROM, BY_TO, BY_HASH, SEARCHES };
static const Field SEARCHED_FIELDS[SEARCHES] = {FIELD_FROM, FIELD_TO, FIELD_HASH_TAG};

/* Chains of the rows whose words fall in each bucket. A link is chunk * CHUNK_ROWS + position. */
typedef struct {
    uint32_t *first, *next, mask;
} Postings;

struct Scanner {
    Store *store;
    Dictionary *dictionary;
    ChunkList chunks;
    Pending pending;
    unsigned starts;
    Postings postings[SEARCHES];

    RowFilter filter;
    unsigned searches, test_fields;
    uint32_t sought[SEARCHES];
    BloomProbe probe;
    uint8_t last_address[KEY_BUFFER_SIZE]; /* `from = x OR to = x` looks x up twice */
    uint32_t last_size, last_id;
    const Postings *chain; /* in use for this scan, or NULL */
    uint32_t link;
    size_t next_chunk, next_pending;

    Chunk reader, *chunk; /* `chunk` is the reader until chunks are being kept */
    uint16_t matches[CHUNK_ROWS];
    size_t match_count, next_match;

    const Transfer *pending_row; /* the current row is this, or else `position` in the chunk */
    size_t position;
    /* Where many rows match, each field that is read is unpacked for the whole chunk. */
    unsigned unpacked;
    int64_t *fields[FIELD_VALUE + 1];
    Amount value; /* otherwise */
    union {
        uint32_t words[CHUNK_ROWS];
        int64_t numbers[CHUNK_ROWS];
    } column;
};

Scanner *scanner_open(Store *store, Range rowids) {
    Scanner *scanner = NEW_ZEROED(store->cx, Scanner, 1);
    if (!scanner) return NULL;
    scanner->store = store;
    scanner->dictionary = dictionary_open(store->cx, store);
    bool opened = scanner->dictionary &&
                  chunks_read_transfers(store, store->cx, &scanner->chunks) &&
                  pending_read(store, rowids.low, rowids.high, &scanner->pending);
    return opened ? scanner : NULL;
}

int64_t scanner_last_rowid(const Scanner *scanner) {
    return scanner->pending.last_rowid;
}

static bool is_whole(Range range) {
    return range.low == INT64_MIN && range.high == INT64_MAX;
}

static bool admits(Range range, int64_t number) {
    return number == NO_NUMBER ? is_whole(range) : number >= range.low && number <= range.high;
}

static bool may_admit(Range range, const Extent *extent) {
    return is_whole(range) ||
           (extent->high != NO_NUMBER && extent->high >= range.low && extent->low <= range.high);
}

static bool visit_chunk(Scanner *scanner, size_t index, unsigned fields) {
    scanner->chunk = &scanner->chunks.items[index];
    if (scanner->starts < STARTS_BEFORE_INDEX) {
        chunk_reuse(&scanner->reader, scanner->chunk);
        scanner->chunk = &scanner->reader;
    }
    return chunk_load(scanner->store, scanner->store->cx, scanner->chunk, fields);
}

/* NULL if no row of the chunk has one. */
static const uint32_t *words_of(Scanner *scanner, int search) {
    if (search == BY_HASH) {
        const Blob *tags = &scanner->chunk->blobs[FIELD_HASH_TAG];
        return tags->size ? tags_of(tags) : NULL;
    }
    chunk_ids(scanner->chunk, SEARCHED_FIELDS[search], scanner->column.words);
    return scanner->column.words;
}

static bool build_postings(Scanner *scanner, int search) {
    Context *cx = scanner->store->cx;
    size_t links = scanner->chunks.count * CHUNK_ROWS, buckets = 1;
    while (buckets < (search == BY_HASH ? links : scanner->dictionary->count)) buckets *= 2;
    Postings postings = {NEW(cx, uint32_t, buckets), NEW(cx, uint32_t, links), buckets - 1};
    if (!postings.first || !postings.next) return false;
    memset(postings.first, 0xff, buckets * sizeof *postings.first);
    for (size_t index = scanner->chunks.count; index-- > 0;) {
        if (!visit_chunk(scanner, index, FIELD_BIT(SEARCHED_FIELDS[search]))) return false;
        const uint32_t *words = words_of(scanner, search);
        for (size_t position = scanner->chunk->header.rows; words && position-- > 0;) {
            uint32_t link = index * CHUNK_ROWS + position;
            postings.next[link] = postings.first[words[position] & postings.mask];
            postings.first[words[position] & postings.mask] = link;
        }
    }
    scanner->postings[search] = postings;
    return true;
}

static uint32_t find_address(Scanner *scanner, Key address) {
    if (!key_equals(address, (Key){scanner->last_address, scanner->last_size})) {
        memcpy(scanner->last_address, address.bytes, scanner->last_size = address.size);
        scanner->last_id = dictionary_find(scanner->dictionary, address);
    }
    return scanner->last_id;
}

/* False if an address is in no chunk. */
static bool plan_searches(Scanner *scanner) {
    const RowFilter *filter = &scanner->filter;
    const Key keys[SEARCHES] = {filter->from, filter->to, filter->hash};
    scanner->searches = 0;
    scanner->test_fields = FIELD_BIT(FIELD_ROWID) |
                           (is_whole(filter->time) ? 0 : FIELD_BIT(FIELD_TIME)) |
                           (is_whole(filter->block) ? 0 : FIELD_BIT(FIELD_BLOCK));
    for (int search = 0; search < SEARCHES; search++) {
        if (!keys[search].size) continue;
        scanner->searches |= 1U << search;
        scanner->test_fields |= FIELD_BIT(SEARCHED_FIELDS[search]);
        scanner->sought[search] = search == BY_HASH ? key_tag(keys[search], HASH_WIDTH)
                                                    : find_address(scanner, keys[search]);
        if (search != BY_HASH && scanner->sought[search] == NO_ID) return false;
    }
    return true;
}

/* A hash picks out the fewest rows, and a recipient has fewer than a sender. */
static int best_search(const Scanner *scanner) {
    return 31 - __builtin_clz(scanner->searches);
}

static size_t first_chunk_from(const ChunkList *chunks, int64_t rowid) {
    size_t low = 0;
    for (size_t high = chunks->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (chunks->items[middle].id < rowid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool scanner_start(Scanner *scanner, const RowFilter *filter) {
    scanner->filter = *filter;
    scanner->starts++;
    scanner->match_count = scanner->next_match = scanner->next_pending = 0;
    scanner->chain = NULL;
    scanner->next_chunk = first_chunk_from(&scanner->chunks, filter->rowid.low);
    if (!plan_searches(scanner)) {
        scanner->next_chunk = scanner->chunks.count;
    } else if (scanner->searches && scanner->starts >= STARTS_BEFORE_INDEX) {
        int search = best_search(scanner);
        if (!scanner->postings[search].first && !build_postings(scanner, search)) return false;
        scanner->chain = &scanner->postings[search];
        scanner->link = scanner->chain->first[scanner->sought[search] & scanner->chain->mask];
    }
    return !failed(scanner->store->cx);
}

static Key hash_at(const Chunk *chunk, size_t position, uint8_t buffer[HASH_WIDTH]) {
    return key_at(&chunk->blobs[FIELD_HASH_TAG], &chunk->blobs[FIELD_HASH_BODY], position,
                  HASH_WIDTH, buffer);
}

/* Whether the filter passes every row of the chunk, as in a plain scan. */
static bool all_pass(const Scanner *scanner) {
    const RowFilter *filter = &scanner->filter;
    return !scanner->searches && is_whole(filter->time) && is_whole(filter->block) &&
           admits(filter->rowid, scanner->chunk->header.extents[FIELD_ROWID].low) &&
           admits(filter->rowid, scanner->chunk->id);
}

static bool position_passes(const Scanner *scanner, size_t position) {
    const Chunk *chunk = scanner->chunk;
    const RowFilter *filter = &scanner->filter;
    for (int search = BY_FROM; search <= BY_TO; search++)
        if (scanner->searches >> search & 1 &&
            chunk_number(chunk, SEARCHED_FIELDS[search], position) != scanner->sought[search])
            return false;
    uint8_t buffer[HASH_WIDTH];
    if (filter->hash.size && !key_equals(filter->hash, hash_at(chunk, position, buffer)))
        return false;
    return (is_whole(filter->time) ||
            admits(filter->time, chunk_number(chunk, FIELD_TIME, position))) &&
           (is_whole(filter->block) ||
            admits(filter->block, chunk_number(chunk, FIELD_BLOCK, position))) &&
           admits(filter->rowid, chunk_rowid(chunk, position));
}

/* Lists the positions that pass the first and cheapest test. */
static size_t list_candidates(Scanner *scanner, size_t index) {
    const RowFilter *filter = &scanner->filter;
    const ChunkHeader *header = &scanner->chunks.items[index].header;
    size_t count = 0, rows = header->rows;
    if (scanner->searches) {
        int search = best_search(scanner);
        if (search != BY_HASH &&
            !filters_admit(scanner->store, &scanner->probe, &scanner->chunks.items[index],
                           SEARCHED_FIELDS[search], scanner->sought[search]))
            return 0;
        if (!visit_chunk(scanner, index, FIELD_BIT(SEARCHED_FIELDS[search]))) return 0;
        const uint32_t *words = words_of(scanner, search);
        if (!words || !words_contain(words, rows, scanner->sought[search])) return 0;
        for (size_t position = 0; position < rows; position++)
            if (words[position] == scanner->sought[search]) scanner->matches[count++] = position;
    } else if (!is_whole(filter->time) || !is_whole(filter->block)) {
        Field field = is_whole(filter->block) ? FIELD_TIME : FIELD_BLOCK;
        Range range = field == FIELD_TIME ? filter->time : filter->block;
        if (!visit_chunk(scanner, index, FIELD_BIT(field))) return 0;
        chunk_numbers(scanner->chunk, field, scanner->column.numbers);
        for (size_t position = 0; position < rows; position++)
            if (admits(range, scanner->column.numbers[position]))
                scanner->matches[count++] = position;
    } else if (visit_chunk(scanner, index, 0)) {
        const Extent *offset = &header->extents[FIELD_ROWID];
        int64_t first = MAX(filter->rowid.low, offset->high) - offset->high;
        int64_t last = MIN(MAX(filter->rowid.high, 0) - offset->low, (int64_t)rows - 1);
        for (int64_t position = first; position <= last; position++)
            scanner->matches[count++] = position;
    }
    return count;
}

static size_t follow_chain(Scanner *scanner) {
    size_t index = scanner->link / CHUNK_ROWS, count = 0;
    for (; scanner->link != NO_ID && scanner->link / CHUNK_ROWS == index;
         scanner->link = scanner->chain->next[scanner->link])
        scanner->matches[count++] = scanner->link % CHUNK_ROWS;
    return visit_chunk(scanner, index, 0) ? count : 0;
}

/* Moves to the next chunk that has candidates, and returns how many. */
static size_t next_candidates(Scanner *scanner) {
    const RowFilter *filter = &scanner->filter;
    if (scanner->chain) return scanner->link == NO_ID ? 0 : follow_chain(scanner);
    while (scanner->next_chunk < scanner->chunks.count && !failed(scanner->store->cx)) {
        const Extent *extents = scanner->chunks.items[scanner->next_chunk++].header.extents;
        if (extents[FIELD_ROWID].low > filter->rowid.high) break;
        if (!may_admit(filter->time, &extents[FIELD_TIME]) ||
            !may_admit(filter->block, &extents[FIELD_BLOCK]))
            continue;
        size_t count = list_candidates(scanner, scanner->next_chunk - 1);
        if (count) return count;
    }
    scanner->next_chunk = scanner->chunks.count;
    return 0;
}

/* Moves to the next chunk that has rows that pass. */
static bool find_matches(Scanner *scanner) {
    Store *store = scanner->store;
    unsigned test_fields = scanner->test_fields | (scanner->filter.hash.size ? HASH_FIELDS : 0);
    while (scanner->next_match == scanner->match_count) {
        scanner->next_match = scanner->match_count = scanner->unpacked = 0;
        size_t candidates = next_candidates(scanner);
        if (!candidates || !chunk_load(store, store->cx, scanner->chunk, test_fields)) return false;
        if (all_pass(scanner)) scanner->match_count = candidates;
        for (size_t i = scanner->match_count; i < candidates; i++)
            if (position_passes(scanner, scanner->matches[i]))
                scanner->matches[scanner->match_count++] = scanner->matches[i];
        bool few =
            scanner->match_count <= MOST_ROWS_READ_ALONE && scanner->chunk == &scanner->reader;
        if (scanner->match_count && !few &&
            !chunk_load(store, store->cx, scanner->chunk, scanner->filter.fields))
            return false;
    }
    return true;
}

/* The rowid of the next stored row that passes, or INT64_MAX. */
static inline int64_t peek_stored(Scanner *scanner) {
    if (scanner->next_match == scanner->match_count && !find_matches(scanner)) return INT64_MAX;
    const Extent *offset = &scanner->chunk->header.extents[FIELD_ROWID];
    int64_t position = scanner->matches[scanner->next_match];
    return offset->size ? chunk_rowid(scanner->chunk, position) : offset->low + position;
}

static bool pending_passes(const RowFilter *filter, const PendingRow *row) {
    const Transfer *transfer = &row->transfer;
    return !row->deleted && (!filter->from.size || key_equals(filter->from, transfer->from)) &&
           (!filter->to.size || key_equals(filter->to, transfer->to)) &&
           (!filter->hash.size || key_equals(filter->hash, transfer->hash)) &&
           admits(filter->rowid, row->rowid) && admits(filter->time, transfer->time) &&
           admits(filter->block, transfer->block);
}

int64_t scanner_next(Scanner *scanner) {
    const Pending *pending = &scanner->pending;
    int64_t stored = peek_stored(scanner);
    while (scanner->next_pending < pending->count &&
           pending->rows[scanner->next_pending].rowid <= stored) {
        const PendingRow *row = &pending->rows[scanner->next_pending++];
        if (row->rowid == stored) {
            scanner->next_match++;
            stored = peek_stored(scanner);
        }
        if (!pending_passes(&scanner->filter, row)) continue;
        scanner->pending_row = &row->transfer;
        return failed(scanner->store->cx) ? 0 : row->rowid;
    }
    if (stored == INT64_MAX || failed(scanner->store->cx)) return 0;
    scanner->pending_row = NULL;
    scanner->position = scanner->matches[scanner->next_match++];
    unsigned unread = scanner->filter.fields & ~scanner->chunk->loaded;
    Store *store = scanner->store;
    return !unread || chunk_load_row(store, store->cx, scanner->chunk, unread, scanner->position)
               ? stored
               : 0;
}

static void unpack(Scanner *scanner, Field field) {
    const Chunk *chunk = scanner->chunk;
    int64_t **words = &scanner->fields[field];
    size_t width = field == FIELD_VALUE ? AMOUNT_LIMBS : 1;
    if (!*words && !(*words = NEW(scanner->store->cx, int64_t, CHUNK_ROWS * width))) return;
    if (field == FIELD_VALUE)
        amounts_unpack(&chunk->blobs[field], chunk->header.rows, AMOUNT_LIMBS, (uint64_t *)*words);
    else
        chunk_numbers(chunk, field, *words);
    scanner->unpacked |= FIELD_BIT(field);
}

/* NULL if the chunk's rows are better read one by one. */
static inline const int64_t *unpacked(Scanner *scanner, Field field) {
    if (!(scanner->unpacked & FIELD_BIT(field)) && scanner->match_count >= CHUNK_ROWS / 4)
        unpack(scanner, field);
    return scanner->unpacked & FIELD_BIT(field) ? scanner->fields[field] : NULL;
}

int64_t scanner_number(Scanner *scanner, Field field) {
    const Transfer *row = scanner->pending_row;
    if (!row) {
        const int64_t *all = unpacked(scanner, field);
        return all ? all[scanner->position]
                   : chunk_number(scanner->chunk, field, scanner->position);
    }
    switch (field) {
    case FIELD_TIME: return row->time;
    case FIELD_BLOCK: return row->block;
    case FIELD_LOG_INDEX: return row->log_index;
    case FIELD_TRANSFERS: return row->count;
    default: return row->rounding;
    }
}

const Amount *scanner_value(Scanner *scanner) {
    if (scanner->pending_row) return &scanner->pending_row->value;
    const Amount *all = (const void *)unpacked(scanner, FIELD_VALUE);
    if (all) return &all[scanner->position];
    const Chunk *chunk = scanner->chunk;
    scanner->value = amount_at(&chunk->blobs[FIELD_VALUE], chunk->header.rows, scanner->position);
    return &scanner->value;
}

/* Addresses lie scattered over the dictionary, so a long scan asks for later ones early. */
Key scanner_address(Scanner *scanner, Field field) {
    enum { ROWS_AHEAD = 4, LONG_SCAN = 64 };
    const Transfer *row = scanner->pending_row;
    if (row) return field == FIELD_TO ? row->to : row->from;
    const int64_t *ids = unpacked(scanner, field);
    size_t later = scanner->next_match + ROWS_AHEAD;
    if (ids && later > LONG_SCAN && later < scanner->match_count) {
        Key key = dictionary_key(scanner->dictionary, ids[scanner->matches[later]]);
        __builtin_prefetch(key.bytes);
        __builtin_prefetch(key.bytes + key.size);
    }
    return dictionary_key(scanner->dictionary, scanner_number(scanner, field));
}

Key scanner_hash(const Scanner *scanner, uint8_t buffer[HASH_WIDTH]) {
    return scanner->pending_row ? scanner->pending_row->hash
                                : hash_at(scanner->chunk, scanner->position, buffer);
}
