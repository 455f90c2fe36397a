#include "ledger/duplicates.h"

#include "base/hash.h"
#include "base/random.h"
#include "base/timestamp.h"

/* Two rows are compared by the first of these that both have. As bits: what a row has. */
enum { BY_HASH, BY_BLOCK, BY_TIME, BY_NOTHING, WAYS, LOG = WAYS, SHAPES = 2 << LOG };
/* With a log index on both sides, hash and block each identify the transfer outright. */
enum { BY_HASH_AND_LOG = WAYS, BY_BLOCK_AND_LOG, INDEXES };

struct Duplicates {
    Context *cx;
    Store *store;
    const char *file;
    DuplicateRule rule;
    int64_t first_rowid;
    ChunkList chunks;
    Chunk reader;
    uint64_t *used; /* a bit for each stored row that has accounted for one of the file */
    bool has_rounding;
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
    bool by_value;                /* no rounding on either side, so equal values are identical */
    unsigned all_have;            /* the shape that every row has at least */
    uint32_t shapes;              /* a bit for each shape among the rows */
    unsigned indexes_for[SHAPES]; /* which indexes a stored row of each shape is looked up in */
    int64_t low[WAYS], high[WAYS];
    Index indexes[INDEXES];
} Wave;

Arrival arrival_of(const Transfer *transfer, StagedRow staged) {
    Key hash = transfer->hash;
    return (Arrival){transfer->value,
                     hash.size ? hash_bytes(hash.bytes, hash.size) | 1 : 0,
                     transfer->time,
                     transfer->block,
                     transfer->log_index,
                     transfer->count,
                     transfer->line,
                     staged,
                     key_tag(hash, HASH_WIDTH),
                     transfer->rounding,
                     false};
}

Duplicates *duplicates_open(Context *cx, Store *store, DuplicateRule rule, int64_t first_rowid) {
    Duplicates *duplicates = NEW(cx, Duplicates, 1);
    if (!duplicates) return NULL;
    *duplicates = (Duplicates){cx, store, .rule = rule, .first_rowid = first_rowid};
    return chunks_read_transfers(store, cx, &duplicates->chunks) ? duplicates : NULL;
}

bool duplicates_start_file(Duplicates *duplicates, const char *file) {
    ChunkList *chunks = &duplicates->chunks;
    int64_t known = chunks->count ? chunks->items[chunks->count - 1].id : 0;
    if (!chunks_read(duplicates->store, duplicates->cx, known + 1, INT64_MAX, chunks)) return false;
    for (size_t i = 0; i < chunks->count; i++)
        duplicates->has_rounding |= chunks->items[i].header.extents[FIELD_ROUNDING].high > 0;
    duplicates->file = file;
    memory_free(duplicates->used);
    duplicates->used = NEW_ZEROED(duplicates->cx, uint64_t, chunks->count * CHUNK_ROWS / 64);
    return duplicates->used;
}

static unsigned shape_of(const Arrival *row) {
    return (row->hash != 0) << BY_HASH | (row->block != NO_NUMBER) << BY_BLOCK |
           (row->time != NO_NUMBER) << BY_TIME | 1U << BY_NOTHING |
           (row->log_index != NO_NUMBER) << LOG;
}

/* The indexes through which rows of two shapes can turn out to be one transfer. */
static unsigned indexes_between(unsigned a, unsigned b) {
    unsigned both = a & b;
    if (both >> LOG & 1 && both & (1U << BY_HASH | 1U << BY_BLOCK))
        return (both >> BY_HASH & 1) << BY_HASH_AND_LOG | (both >> BY_BLOCK & 1)
                                                              << BY_BLOCK_AND_LOG;
    return both & -both;
}

static int way_of(int index) {
    return index < WAYS ? index : index - BY_HASH_AND_LOG;
}

static int64_t place_of(const Arrival *row, int way) {
    return way == BY_HASH    ? row->tag
           : way == BY_BLOCK ? row->block
           : way == BY_TIME  ? row->time
                             : 0;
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

static size_t bucket_of(const Wave *wave, const Arrival *row, int index) {
    uint64_t hash = mix_bits(place_of(row, way_of(index)));
    if (index >= WAYS) return mix_bits(hash + row->log_index) >> (64 - wave->bucket_bits);
    hash = mix_bits(hash + ((uint64_t)row->staged.from << 32 | row->staged.to));
    if (wave->by_value) hash ^= hash_bytes(&row->value, sizeof row->value);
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
    unsigned needed = 1U << way_of(kind) | (kind >= WAYS) << LOG;
    for (size_t i = wave->count; i-- > 0;) {
        const Arrival *row = &wave->rows[i];
        if ((shape_of(row) & needed) != needed) continue;
        size_t bucket = bucket_of(wave, row, kind);
        index->next[i] = index->first[bucket];
        index->first[bucket] = (uint32_t)i;
        int64_t log_index = kind == BY_BLOCK_AND_LOG ? row->log_index : 0;
        add_place(wave, index->places, place_hash(place_of(row, way_of(kind)), log_index));
    }
    return index;
}

static bool same_content(const Arrival *a, const Arrival *b) {
    if (a->staged.from != b->staged.from || a->staged.to != b->staged.to || a->count != b->count)
        return false;
    Sum difference = sum_of_amount(&a->value);
    wide_subtract(difference.limb, sum_of_amount(&b->value).limb, WIDE_LIMBS);
    double distance = wide_to_double(difference.limb, WIDE_LIMBS);
    double tolerance = rounding_error(a->rounding) + rounding_error(b->rounding);
    return distance <= tolerance && -distance <= tolerance;
}

static bool same_place(const Arrival *a, const Arrival *b, int way) {
    return way == BY_HASH ? a->hash == b->hash : place_of(a, way) == place_of(b, way);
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
        if (indexes_between(shape_of(stored), shape_of(row)) >> kind & 1 &&
            same_place(stored, row, way_of(kind)) &&
            (kind < WAYS
                 ? same_content(stored, row)
                 : stored->log_index == row->log_index && check_agreement(wave, stored, row)))
            return row->duplicate = true;
        link = &index->next[*link];
    }
    return false;
}

static void match_row(Wave *wave, size_t chunk_index, size_t position) {
    static const int ORDER[INDEXES] = {BY_HASH_AND_LOG, BY_BLOCK_AND_LOG, BY_HASH,
                                       BY_BLOCK,        BY_TIME,          BY_NOTHING};
    ChunkRow row;
    chunk_row(&wave->ledger->reader, position, &row);
    row.transfer.line = row.rowid;
    Arrival stored = arrival_of(&row.transfer, (StagedRow){row.from, row.to, 0});
    uint64_t *used = &wave->ledger->used[(chunk_index * CHUNK_ROWS + position) / 64];
    for (int i = 0; i < INDEXES; i++) {
        int kind = ORDER[i];
        if (!(wave->indexes_for[shape_of(&stored)] >> kind & 1) ||
            (kind < WAYS && *used >> position % 64 & 1) || !match_in(wave, &stored, kind))
            continue;
        *used |= 1ULL << position % 64;
        return;
    }
}

static const Field FIELDS[] = {[BY_HASH] = FIELD_HASH_TAG,
                               [BY_BLOCK] = FIELD_BLOCK,
                               [BY_TIME] = FIELD_TIME,
                               [LOG] = FIELD_LOG_INDEX};

/* The indexes that any row of a chunk could need, going by its header. */
static unsigned indexes_for_chunk(const Wave *wave, const ChunkHeader *header) {
    unsigned all = 1U << BY_NOTHING, some = all, indexes = 0;
    for (int part = 0; part <= LOG; part++) {
        if (part == BY_NOTHING) continue;
        all |= (header->extents[FIELDS[part]].missing == 0) << part;
        some |= (header->extents[FIELDS[part]].missing < header->rows) << part;
    }
    for (unsigned shape = 0; shape < SHAPES; shape++)
        if ((shape & all) == all && (shape & some) == shape) indexes |= wave->indexes_for[shape];
    for (int kind = 0; kind < INDEXES; kind++) {
        int way = way_of(kind);
        const Extent *extent = &header->extents[FIELDS[way]];
        if ((way == BY_BLOCK || way == BY_TIME) &&
            (extent->high < wave->low[way] || extent->low > wave->high[way]))
            indexes &= ~(1U << kind);
    }
    return indexes;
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
                              FIELD_BIT(FIELDS[way]) | with_log << FIELD_LOG_INDEX))
        return false;
    int64_t places[CHUNK_ROWS], logs[CHUNK_ROWS];
    if (way == BY_HASH)
        for (size_t i = 0; i < rows; i++) places[i] = tags_of(&chunk->blobs[FIELD_HASH_TAG])[i];
    else
        chunk_numbers(chunk, FIELDS[way], places);
    if (with_log) chunk_numbers(chunk, FIELD_LOG_INDEX, logs);
    for (size_t i = 0; i < rows; i++)
        if (has_place(wave->place_bits, index->places,
                      place_hash(places[i], with_log ? logs[i] : 0)))
            any = flags[i] = true;
    return any;
}

/* The pages of one export put a transaction in the same place, give or take a reorganisation or a
 * time zone. Without this, each of a thousand pages would be compared with all before it. */
static bool is_distant_page(const Wave *wave, const Chunk *chunk) {
    static const int64_t MARGINS[] = {[BY_BLOCK] = 1000, [BY_TIME] = SECONDS_PER_DAY};
    if (chunk->id < wave->ledger->first_rowid) return false;
    for (int way = BY_BLOCK; way <= BY_TIME; way++) {
        const Extent *extent = &chunk->header.extents[FIELDS[way]];
        if (wave->all_have >> way & 1 && !extent->missing)
            return wave->low[way] - extent->high > MARGINS[way] ||
                   extent->low - wave->high[way] > MARGINS[way];
    }
    return false;
}

static bool compare_chunk(Wave *wave, size_t chunk_index) {
    Duplicates *ledger = wave->ledger;
    if (is_distant_page(wave, &ledger->chunks.items[chunk_index])) return true;
    Chunk *chunk = &ledger->reader;
    chunk_reuse(chunk, &ledger->chunks.items[chunk_index]);
    unsigned indexes = indexes_for_chunk(wave, &chunk->header);
    if (indexes >> BY_NOTHING & 1 && ledger->rule == DUPLICATES_AUTO)
        return fail(wave->cx,
                    "%s and the ledger have no transaction hash, block or time in common, so "
                    "repeated rows cannot be told from new ones; give 'duplicates=skip' to leave "
                    "out rows equal to the ledger's, or 'duplicates=keep' to add them all",
                    ledger->file);
    bool flags[CHUNK_ROWS] = {false}, any = false;
    for (int kind = 0; kind < INDEXES; kind++)
        if (indexes >> kind & 1) any |= flag_candidates(wave, kind, flags);
    if (any && chunk_load(ledger->store, ledger->cx, chunk, ALL_FIELDS))
        for (size_t position = 0; position < chunk->header.rows; position++)
            if (flags[position]) match_row(wave, chunk_index, position);
    return keep_going(wave->cx);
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
            if (wave->shapes >> shape & 1)
                wave->indexes_for[stored] |= indexes_between(stored, shape);
    wave->bucket_bits = 65 - __builtin_clzll(wave->count);
    wave->place_bits = MAX(wave->bucket_bits + 5, 21);
}

bool duplicates_mark(Duplicates *duplicates, Arrival *rows, size_t count) {
    if (!count) return true;
    Wave wave = {context_child(duplicates->cx), duplicates, rows, .count = count};
    if (!wave.cx) return false;
    survey(&wave);
    for (size_t i = 0; i < duplicates->chunks.count && compare_chunk(&wave, i); i++) {
    }
    context_free(wave.cx);
    return !failed(duplicates->cx);
}
