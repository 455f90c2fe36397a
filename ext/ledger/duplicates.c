#include "ledger/duplicates.h"

#include "base/hash.h"
#include "base/timestamp.h"
#include "ledger/chunk_finder.h"

struct Duplicates {
    Context *cx;
    Store *store;
    DuplicateRule rule;
    int64_t first_rowid;
    ChunkList chunks;
    uint32_t shapes; /* a bit for each that their rows may have */
    bool has_rounding;
    Chunk reader;
    size_t visits; /* to chunks, by small waves */
    ChunkFinder finders[KINDS];

    const char *file;
    Context *file_cx;
    uint64_t **used; /* by chunk, NULL or a bit for each row that accounts for one of the file */
};

typedef struct {
    uint32_t *first, *next; /* chains of the wave's rows, in file order */
    uint64_t *places;       /* a Bloom filter of their tags, blocks or times */
} Index;

typedef struct {
    Context *cx;
    Duplicates *ledger;
    Arrival *rows;
    size_t count;
    int bucket_bits, place_bits;
    bool by_value;              /* no rounding on either side, so equal values are identical */
    unsigned all_have;          /* the shape that every row has at least */
    uint32_t shapes;            /* a bit for each shape among the rows */
    unsigned kinds_for[SHAPES]; /* by which a stored row of each shape is looked up */
    int64_t low[WAYS], high[WAYS];
    Index indexes[KINDS];
} Wave;

Duplicates *duplicates_open(Context *cx, Store *store, DuplicateRule rule, int64_t first_rowid) {
    Duplicates *duplicates = NEW(cx, Duplicates, 1);
    if (duplicates) *duplicates = (Duplicates){cx, store, rule, .first_rowid = first_rowid};
    return duplicates;
}

bool duplicates_start_file(Duplicates *duplicates, const char *file) {
    ChunkList *chunks = &duplicates->chunks;
    size_t known = chunks->count;
    int64_t first = known ? chunks->items[known - 1].id + 1 : 1;
    if (!chunks_read(duplicates->store, duplicates->cx, first, INT64_MAX, chunks)) return false;
    for (size_t i = known; i < chunks->count; i++) {
        duplicates->shapes |= chunk_shapes(&chunks->items[i].header);
        duplicates->has_rounding |= chunks->items[i].header.extents[FIELD_ROUNDING].high > 0;
    }
    duplicates->file = file;
    context_free(duplicates->file_cx);
    Context *cx = duplicates->file_cx = context_child(duplicates->cx);
    duplicates->used = cx ? NEW_ZEROED(cx, uint64_t *, chunks->count) : NULL;
    return duplicates->used;
}

/* A false alarm costs the reading of a whole chunk, so a place sets many bits. The first, alone,
 * turns nearly every miss away. */
enum { BITS_PER_PLACE = 6 };

static inline uint64_t next_place_hash(uint64_t hash) {
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
}

static inline uint64_t place_hash(int64_t place, int64_t log_index) {
    return (uint64_t)place + ((uint64_t)log_index << 40) + 1;
}

static void add_place(const Wave *wave, uint64_t *places, uint64_t hash) {
    for (int i = 0; i < BITS_PER_PLACE; i++) {
        uint64_t bit = (hash = next_place_hash(hash)) >> (64 - wave->place_bits);
        places[bit / 64] |= 1ULL << bit % 64;
    }
}

static inline bool has_place(int place_bits, const uint64_t *places, uint64_t hash) {
    for (int i = 0; i < BITS_PER_PLACE; i++) {
        uint64_t bit = (hash = next_place_hash(hash)) >> (64 - place_bits);
        if (!(places[bit / 64] >> bit % 64 & 1)) return false;
    }
    return true;
}

static size_t bucket_of(const Wave *wave, const Arrival *row, int kind) {
    uint64_t hash = arrival_key(row, kind);
    if (kind < WAYS && wave->by_value) hash ^= hash_bytes(&row->value, sizeof row->value);
    return hash >> (64 - wave->bucket_bits);
}

static const Index *index_of(Wave *wave, int kind) {
    Index *index = &wave->indexes[kind];
    if (index->first) return index;
    size_t buckets = (size_t)1 << wave->bucket_bits;
    *index = (Index){NEW(wave->cx, uint32_t, buckets), NEW(wave->cx, uint32_t, wave->count),
                     NEW_ZEROED(wave->cx, uint64_t, ((size_t)1 << wave->place_bits) / 64)};
    if (!index->first || !index->next || !index->places) return NULL;
    memset(index->first, 0xff, buckets * sizeof *index->first);
    for (size_t i = wave->count; i-- > 0;) {
        const Arrival *row = &wave->rows[i];
        if (!can_match_by(row, kind)) continue;
        size_t bucket = bucket_of(wave, row, kind);
        index->next[i] = index->first[bucket];
        index->first[bucket] = (uint32_t)i;
        int64_t log_index = kind == BY_BLOCK_AND_LOG ? row->log_index : 0;
        add_place(wave, index->places, place_hash(place_of(row, way_of(kind)), log_index));
    }
    return index;
}

static bool check_agreement(const Wave *wave, const Arrival *stored, const Arrival *row) {
    unsigned both = shape_of(stored) & shape_of(row);
    bool agree = same_content(stored, row);
    for (int way = BY_HASH; way <= BY_BLOCK; way++)
        agree &= !(both >> way & 1) || same_place(stored, row, way);
    return agree ||
           fail(wave->cx,
                "%s line %lld: row %lld of the ledger has the same transaction or block and "
                "log index %lld but is a different transfer; after a reorganisation, first "
                "DELETE the old blocks",
                wave->ledger->file, row->line, stored->line, row->log_index);
}

/* Marks the row of the wave that `stored` accounts for, if there is one. */
static bool match_in(Wave *wave, const Arrival *stored, int kind) {
    const Index *index = index_of(wave, kind);
    if (!index) return false;
    for (uint32_t *link = &index->first[bucket_of(wave, stored, kind)]; *link != NO_ID;) {
        Arrival *row = &wave->rows[*link];
        if (row->duplicate) {
            *link = index->next[*link];
            continue;
        }
        if (kinds_between(shape_of(stored), shape_of(row)) >> kind & 1 &&
            same_place(stored, row, way_of(kind)) &&
            (kind < WAYS
                 ? same_content(stored, row)
                 : stored->log_index == row->log_index && check_agreement(wave, stored, row)))
            return row->duplicate = true;
        link = &index->next[*link];
    }
    return false;
}

static void match_row(Wave *wave, size_t position, uint64_t *used) {
    static const int ORDER[KINDS] = {BY_HASH_AND_LOG, BY_BLOCK_AND_LOG, BY_HASH,
                                     BY_BLOCK,        BY_TIME,          BY_NOTHING};
    ChunkRow row;
    chunk_row(&wave->ledger->reader, position, &row);
    row.transfer.line = row.rowid;
    Arrival stored = arrival_of(&row.transfer, (StagedRow){row.from, row.to, 0});
    for (int i = 0; i < KINDS; i++) {
        int kind = ORDER[i];
        if (!(wave->kinds_for[shape_of(&stored)] >> kind & 1) ||
            (kind < WAYS && *used >> position % 64 & 1) || !match_in(wave, &stored, kind))
            continue;
        *used |= 1ULL << position % 64;
        return;
    }
}

static unsigned kinds_for_shapes(const Wave *wave, uint32_t shapes) {
    unsigned kinds = 0;
    for (; shapes; shapes &= shapes - 1) kinds |= wave->kinds_for[__builtin_ctz(shapes)];
    return kinds;
}

/* The kinds of match that any row of a chunk could make, going by its header. */
static unsigned kinds_for_chunk(const Wave *wave, const ChunkHeader *header) {
    unsigned kinds = kinds_for_shapes(wave, chunk_shapes(header));
    for (int kind = 0; kind < KINDS; kind++) {
        int way = way_of(kind);
        const Extent *extent = &header->extents[place_field(way)];
        if ((way == BY_BLOCK || way == BY_TIME) &&
            (extent->high < wave->low[way] || extent->low > wave->high[way]))
            kinds &= ~(1U << kind);
    }
    return kinds;
}

/* Flags the rows of the current chunk whose place the wave may have, and returns whether any. */
static bool flag_candidates(Wave *wave, int kind, bool *flags) {
    Duplicates *ledger = wave->ledger;
    Chunk *chunk = &ledger->reader;
    size_t rows = chunk->header.rows;
    if (kind == BY_NOTHING) return memset(flags, true, rows);
    int way = way_of(kind);
    bool with_log = kind == BY_BLOCK_AND_LOG, any = false;
    const Index *index = index_of(wave, kind);
    if (!index || !chunk_load(ledger->store, ledger->cx, chunk,
                              FIELD_BIT(place_field(way)) | with_log << FIELD_LOG_INDEX))
        return false;
    int64_t places[CHUNK_ROWS], logs[CHUNK_ROWS];
    chunk_places(chunk, way, places);
    if (with_log) chunk_numbers(chunk, FIELD_LOG_INDEX, logs);
    for (size_t i = 0; i < rows; i++)
        if (has_place(wave->place_bits, index->places,
                      place_hash(places[i], with_log ? logs[i] : 0)))
            any = flags[i] = true;
    return any;
}

/* The pages of one export put a transaction in the same place, give or take a reorganisation or a
 * time zone. So pages in order need neither scans nor a finder. */
static bool is_distant_page(const Wave *wave, const Chunk *chunk) {
    static const int64_t MARGINS[] = {[BY_BLOCK] = 1000, [BY_TIME] = SECONDS_PER_DAY};
    if (chunk->id < wave->ledger->first_rowid) return false;
    for (int way = BY_BLOCK; way <= BY_TIME; way++) {
        const Extent *extent = &chunk->header.extents[place_field(way)];
        if (wave->all_have >> way & 1 && !extent->missing)
            return wave->low[way] - extent->high > MARGINS[way] ||
                   extent->low - wave->high[way] > MARGINS[way];
    }
    return false;
}

/* Finding a row's chunks, or indexing a row, costs about as much as this many scans of a row. */
enum { SCANS_BEFORE_FINDER = 16 };

static bool is_small(const Wave *wave) {
    return wave->count * SCANS_BEFORE_FINDER < (size_t)wave->ledger->store->state.sealed_rows;
}

static bool compare_chunk(Wave *wave, size_t chunk_index) {
    Duplicates *ledger = wave->ledger;
    if (is_distant_page(wave, &ledger->chunks.items[chunk_index])) return true;
    Chunk *chunk = &ledger->reader;
    chunk_reuse(chunk, &ledger->chunks.items[chunk_index]);
    unsigned kinds = kinds_for_chunk(wave, &chunk->header);
    if (kinds >> BY_NOTHING & 1 && ledger->rule == DUPLICATES_AUTO)
        return fail(wave->cx,
                    "%s and the ledger have no transaction hash, block or time in common, so "
                    "repeated rows cannot be told from new ones; give 'duplicates=skip' to leave "
                    "out rows equal to the ledger's, or 'duplicates=keep' to add them all",
                    ledger->file);
    ledger->visits += kinds && is_small(wave);
    bool flags[CHUNK_ROWS] = {false}, any = false;
    for (int kind = 0; kind < KINDS; kind++)
        if (kinds >> kind & 1) any |= flag_candidates(wave, kind, flags);
    if (!any) return keep_going(wave->cx);
    uint64_t **used = &ledger->used[chunk_index];
    if (!*used) *used = NEW_ZEROED(ledger->file_cx, uint64_t, CHUNK_ROWS / 64);
    if (*used && chunk_load(ledger->store, ledger->cx, chunk, ALL_FIELDS))
        for (size_t position = 0; position < chunk->header.rows; position++)
            if (flags[position]) match_row(wave, position, *used + position / 64);
    return keep_going(wave->cx);
}

/* The chunks that may hold a match, or NULL to try them all. */
static const bool *find_chunks(Wave *wave) {
    Duplicates *ledger = wave->ledger;
    const ChunkList *chunks = &ledger->chunks;
    unsigned kinds = kinds_for_shapes(wave, ledger->shapes);
    if (!is_small(wave) || ledger->visits < SCANS_BEFORE_FINDER * chunks->count ||
        chunks->count > MOST_FINDER_CHUNKS || ledger->store->state.sealed_rows > MOST_FINDER_ROWS ||
        (kinds >> BY_NOTHING & 1 && ledger->rule == DUPLICATES_AUTO))
        return NULL;
    ledger->visits = SIZE_MAX / 2; /* from now on */
    bool *wanted = NEW_ZEROED(wave->cx, bool, chunks->count);
    for (; wanted && kinds; kinds &= kinds - 1) {
        int kind = __builtin_ctz(kinds);
        ChunkFinder *finder = &ledger->finders[kind];
        if (!finder_catch_up(finder, kind, ledger->store, ledger->cx, chunks)) return NULL;
        for (const Arrival *row = wave->rows; row < wave->rows + wave->count; row++)
            if (can_match_by(row, kind)) finder_mark(finder, arrival_key(row, kind), wanted);
    }
    return wanted;
}

static void survey(Wave *wave) {
    wave->by_value = !wave->ledger->has_rounding;
    wave->all_have = SHAPES - 1;
    for (int way = 0; way < WAYS; way++) {
        wave->low[way] = INT64_MAX;
        wave->high[way] = INT64_MIN;
    }
    for (const Arrival *row = wave->rows; row < wave->rows + wave->count; row++) {
        wave->shapes |= 1U << shape_of(row);
        wave->all_have &= shape_of(row);
        wave->by_value &= !row->rounding;
        for (int way = BY_BLOCK; way <= BY_TIME; way++) {
            if (place_of(row, way) == NO_NUMBER) continue;
            wave->low[way] = MIN(wave->low[way], place_of(row, way));
            wave->high[way] = MAX(wave->high[way], place_of(row, way));
        }
    }
    for (unsigned stored = 0; stored < SHAPES; stored++)
        for (unsigned shape = 0; shape < SHAPES; shape++)
            if (wave->shapes >> shape & 1) wave->kinds_for[stored] |= kinds_between(stored, shape);
    wave->bucket_bits = 65 - __builtin_clzll(wave->count);
    wave->place_bits = MAX(wave->bucket_bits + 5, 21);
}

bool duplicates_mark(Duplicates *duplicates, Arrival *rows, size_t count) {
    if (!count) return true;
    Wave wave = {context_child(duplicates->cx), duplicates, rows, .count = count};
    if (!wave.cx) return false;
    survey(&wave);
    const bool *wanted = find_chunks(&wave);
    for (size_t i = 0; i < duplicates->chunks.count; i++)
        if ((!wanted || wanted[i]) && !compare_chunk(&wave, i)) break;
    context_free(wave.cx);
    return !failed(duplicates->cx);
}
