#include "read/json.h"

#include "base/cpu.h"
#include "read/json_text.h"

enum { NO_MEMBER = -1, SAMPLED_RECORDS = 2000 };

/* What a name says about the object that has it. */
enum {
    WRAPS_RECORDS = 1,
    MARKS_RECORD = 2,
    SUITS_ERROR = 4,
    IS_MESSAGE = 8,
    IS_TIMESTAMP = 16,
    IS_TRANSACTIONS = 32
};

static unsigned roles_of(const PlainName *name) {
    static const char *const SPELLINGS[] = {
        "result|results|res|data|items|rows|records|transfers|transactions|logs|holders|balances",
        "from|fromaddress|action|topics",
        "status|message|result|error|errors|jsonrpc|id|code|data",
        "message",
        "timestamp",
        "transactions"};
    unsigned roles = 0;
    for (size_t bit = 0; bit < COUNT_OF(SPELLINGS); bit++)
        roles |= (unsigned)(spelling_tier(SPELLINGS[bit], name) >= 0) << bit;
    return roles;
}

/* A name that has been met. */
typedef struct {
    const char *key;
    size_t size;
    int parent;      /* the member whose object has it */
    int next;        /* the member that followed it last time */
    uint64_t fields; /* a bit for each that it fills */
    unsigned roles;
    size_t object; /* the last that had it */
    bool in_record;
    PlainName plain;
} Member;

typedef struct {
    JsonText in;
    const JsonShape *shape;
    const Mapping *mapping; /* NULL while names are being gathered */
    RecordVisitor *visit;
    void *arg;
    Member *members; /* MAX_COLUMNS of them */
    size_t member_count, objects, records;
    int last;
    Cell block_time; /* of the block whose transactions are being read */
} Walker;

typedef struct {
    Record record;
    size_t number;
    unsigned some_roles, all_roles;
    bool is_envelope;
    Cell message, timestamp;
    JsonText transactions; /* put off until the block's time is known */
} Object;

static bool walk_value(Walker *walker);

/* Writers leave out nulls, so a name that the first records lack may yet turn up. */
static uint64_t fields_of(const Mapping *mapping, const PlainName *name) {
    uint64_t fields = 0;
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (mapping_has(mapping, field) &&
            strcmp(mapping->header.plain[mapping->column[field]].text, name->text) == 0)
            fields |= 1ULL << field;
    for (Field field = 0; field < FIELD_COUNT && !fields; field++)
        if (!mapping_has(mapping, field) && !mapping->chosen[field] &&
            spelling_tier(layout_spellings(mapping->layout, field), name) >= 0)
            fields = 1ULL << field;
    return fields;
}

static int add_member(Walker *walker, const char *key, size_t size, int parent) {
    const TextBlock *block = walker->in.block;
    if (walker->member_count == MAX_COLUMNS)
        (void)fail_at_line(block, walker->in.line, "more than the limit of %d columns",
                           MAX_COLUMNS);
    if (failed(block->cx)) return NO_MEMBER;
    Member member = {.key = key, .size = size, .parent = parent};
    if (parent != NO_MEMBER) member.plain = walker->members[parent].plain;
    plain_name_add(&member.plain, key, size);
    if (parent == NO_MEMBER) member.roles = roles_of(&member.plain);
    if (walker->mapping) member.fields = fields_of(walker->mapping, &member.plain);
    walker->members[walker->member_count] = member;
    return (int)walker->member_count++;
}

static bool member_is(const Member *member, const char *key, size_t size, int parent) {
    return member->size == size && member->parent == parent && memcmp(member->key, key, size) == 0;
}

static int search_members(Walker *walker, const char *key, size_t size, int parent) {
    for (size_t i = 0; i < walker->member_count; i++)
        if (member_is(&walker->members[i], key, size, parent)) return (int)i;
    return add_member(walker, key, size, parent);
}

/* Names nearly always come in the order that they came in before. */
ALWAYS_INLINE int find_member(Walker *walker, const Object *object, const char *key, size_t size,
                              int parent) {
    int found = walker->member_count ? walker->members[walker->last].next : NO_MEMBER;
    if (found == NO_MEMBER || !member_is(&walker->members[found], key, size, parent)) {
        found = search_members(walker, key, size, parent);
        if (found == NO_MEMBER) return found;
        walker->members[walker->last].next = found;
    }
    walker->members[found].object = object->number;
    return walker->last = found;
}

static void fill_fields(Object *object, uint64_t fields, Cell cell) {
    for (; fields; fields &= fields - 1) object->record.cell[__builtin_ctzll(fields)] = cell;
}

/* For a cell that the text gives no name. */
static bool put_cell(Walker *walker, Object *object, const char *name, Cell cell) {
    int found = find_member(walker, object, name, strlen(name), NO_MEMBER);
    if (found != NO_MEMBER) fill_fields(object, walker->members[found].fields, cell);
    return found != NO_MEMBER;
}

static void start_object(Walker *walker, Object *object) {
    *object =
        (Object){.record.line = walker->in.line, .number = ++walker->objects, .all_roles = ~0U};
}

static bool finish_record(Walker *walker, const Object *object) {
    walker->records++;
    if (walker->mapping) return walker->visit(walker->arg, &object->record);
    for (size_t i = 0; i < walker->member_count; i++)
        walker->members[i].in_record |= walker->members[i].object == object->number;
    return walker->records < SAMPLED_RECORDS;
}

static bool starts_with_address(JsonText in) {
    in.at++;
    const char *end = in.block->bytes + in.block->size;
    return json_take(&in, '"') && end - in.at > ADDRESS_TEXT_SIZE &&
           cell_starts_hex((Cell){in.at, ADDRESS_TEXT_SIZE});
}

static bool walk_transactions(Walker *walker, const Object *block) {
    walker->block_time = block->timestamp;
    bool going = walk_value(walker);
    walker->block_time = (Cell){0};
    return going;
}

static bool walk_deferred_transactions(Walker *walker, const Object *block) {
    JsonText after = walker->in;
    walker->in = block->transactions;
    bool going = walk_transactions(walker, block);
    walker->in = after;
    return going;
}

static bool read_envelope(Walker *walker, Object *object, unsigned roles) {
    object->is_envelope = true;
    if (!(roles & IS_TRANSACTIONS)) return walk_value(walker);
    if (object->timestamp.size || walker->in.is_partial) return walk_transactions(walker, object);
    object->transactions = walker->in;
    return json_skip(&walker->in);
}

static bool read_members(Walker *walker, Object *object, int parent);

ALWAYS_INLINE bool read_member(Walker *walker, Object *object, int found) {
    const Member *member = &walker->members[found];
    JsonText *in = &walker->in;
    char first = json_peek(in);
    if (member->parent == NO_MEMBER) {
        object->some_roles |= member->roles;
        object->all_roles &= member->roles;
        if ((first == '{' || first == '[') && member->roles & WRAPS_RECORDS &&
            !(object->some_roles & MARKS_RECORD))
            return read_envelope(walker, object, member->roles);
        if (first == '{' && !starts_with_address(*in)) {
            walker->members[found].object = 0;
            return read_members(walker, object, found);
        }
    }
    if (!member->fields && !(member->roles & (IS_MESSAGE | IS_TIMESTAMP))) return json_skip(in);
    Cell cell;
    if (!json_cell(in, &cell)) return false;
    fill_fields(object, member->fields, cell);
    if (member->roles & IS_MESSAGE) object->message = cell;
    if (member->roles & IS_TIMESTAMP) object->timestamp = cell;
    return true;
}

static bool read_members(Walker *walker, Object *object, int parent) {
    JsonText *in = &walker->in;
    int depth = in->depth;
    for (bool more = json_enter(in, '}'); more; more = json_continue(in, '}')) {
        Cell key;
        if (!json_key(in, &key)) return false;
        int found = find_member(walker, object, key.text, key.size, parent);
        if (found == NO_MEMBER || !read_member(walker, object, found)) return false;
    }
    return in->depth == depth;
}

static bool walk_keyed_object(Walker *walker) {
    JsonText *in = &walker->in;
    int depth = in->depth;
    for (bool more = json_enter(in, '}'); more; more = json_continue(in, '}')) {
        Object object;
        Cell key, cell;
        if (!json_key(in, &key)) return false;
        start_object(walker, &object);
        char first = json_peek(in);
        const char *name = walker->shape->subject != OF_LABELS ? "balance"
                           : first == '['                      ? "tags"
                                                               : "name";
        if (first == '{' ? !read_members(walker, &object, NO_MEMBER)
                         : !json_cell(in, &cell) || !put_cell(walker, &object, name, cell))
            return false;
        if (!put_cell(walker, &object, "address", cell_trim(key)) ||
            !finish_record(walker, &object))
            return false;
    }
    return in->depth == depth;
}

static bool walk_object(Walker *walker) {
    JsonText *in = &walker->in;
    if (starts_with_address(*in) || (walker->shape->keyed && !in->depth))
        return walk_keyed_object(walker);
    char *start = in->at;
    size_t records_before = walker->records;
    Object object;
    start_object(walker, &object);
    if (walker->block_time.size && !put_cell(walker, &object, "timestamp", walker->block_time))
        return false;
    if (!read_members(walker, &object, NO_MEMBER)) return false;
    if (object.all_roles == ~0U) return true;
    if (object.transactions.at) return walk_deferred_transactions(walker, &object);
    if (!object.is_envelope && !(object.all_roles & SUITS_ERROR))
        return finish_record(walker, &object);
    /* Etherscan answers a query that matches nothing with "No transactions found". */
    bool complains = object.message.size && !cell_is(object.message, "ok*|success*|no *");
    if (object.is_envelope && (!complains || walker->records > records_before)) return true;
    Cell reply = {start, in->at - start};
    return fail_at_line(in->block, object.record.line,
                        "this is an API's error, not data; fetch it again: %s",
                        cell_words(in->block->cx, reply));
}

static bool walk_listed_address(Walker *walker) {
    Object object;
    Cell cell;
    start_object(walker, &object);
    return json_cell(&walker->in, &cell) && put_cell(walker, &object, "address", cell) &&
           finish_record(walker, &object);
}

static bool walk_value(Walker *walker) {
    JsonText *in = &walker->in;
    char first = json_peek(in);
    if (first == '{') return walk_object(walker);
    if (first == '"' && walker->shape->subject == OF_LABELS) return walk_listed_address(walker);
    if (first == '"' && walker->block_time.size)
        return fail_at_line(in->block, in->line, "%s",
                            "the block has only the hashes of its transactions; ask "
                            "eth_getBlockByNumber for them in full");
    if (first != '[') return json_expected(in, "an object");
    int depth = in->depth;
    for (bool more = json_enter(in, ']'); more; more = json_continue(in, ']'))
        if (!walk_value(walker)) return false;
    return in->depth == depth;
}

static bool walk_block(Walker *walker) {
    JsonText *in = &walker->in;
    const char *end = in->block->bytes + in->block->size;
    walker->members = in->block->names;
    if (!walker->members) return false;
    for (json_peek(in); in->at < end; json_peek(in))
        if (!walk_value(walker)) return false;
    return true;
}

static JsonText start_text(const TextBlock *block, bool is_partial) {
    return (JsonText){block, block->bytes, block->line, .is_partial = is_partial};
}

bool json_prepare_block(TextBlock *block) {
    block->names = NEW(block->cx, Member, MAX_COLUMNS);
    return block->names;
}

bool json_scan(const TextBlock *block, const JsonShape *shape, const Mapping *mapping,
               RecordVisitor *visit, void *arg) {
    Walker walker = {start_text(block, false), shape, mapping, visit, .arg = arg};
    return walk_block(&walker);
}

/* A line near the limit is more likely a whole document. */
bool json_is_lines(const TextBlock *head) {
    JsonText in = start_text(head, true);
    json_peek(&in);
    int64_t line = in.line;
    if (!json_skip(&in) || in.line != line || in.at - head->bytes > MAX_LINE_MB << 19) return false;
    json_peek(&in);
    return in.line > line;
}

/* Whether the first object is a map from names to balances or labels, rather than a record. */
static bool looks_keyed(const TextBlock *head, Subject subject) {
    JsonText in = start_text(head, true);
    if ((subject != OF_BALANCES && subject != OF_LABELS) || json_peek(&in) != '{') return false;
    const char *addresses = layout_spellings(layout_recognise(subject, NULL, 0), FIELD_TO);
    bool only_error_names = true;
    for (bool more = json_enter(&in, '}'); more; more = json_continue(&in, '}')) {
        Cell key;
        PlainName name = {0};
        if (!json_key(&in, &key)) break;
        plain_name_add(&name, key.text, key.size);
        if (spelling_tier(addresses, &name) >= 0 || roles_of(&name) & WRAPS_RECORDS) return false;
        only_error_names &= (roles_of(&name) & SUITS_ERROR) != 0;
        if (!json_skip(&in)) break;
    }
    return !only_error_names && !json_peek(&in);
}

static const char *member_name(const Walker *walker, const Member *member) {
    Context *cx = walker->in.block->cx;
    const char *own = cell_words(cx, (Cell){(char *)member->key, member->size});
    if (member->parent == NO_MEMBER) return own;
    return text_format(cx, "%s.%s", member_name(walker, &walker->members[member->parent]), own);
}

bool json_find_columns(const TextBlock *head, bool is_whole_file, JsonShape *shape,
                       Header *header) {
    shape->keyed = looks_keyed(head, shape->subject);
    Walker walker = {start_text(head, !is_whole_file), .shape = shape};
    if (!failed(head->cx)) walk_block(&walker);
    const char **names = NEW(head->cx, const char *, walker.member_count);
    int count = 0;
    for (size_t i = 0; names && i < walker.member_count; i++) {
        bool is_new = walker.members[i].in_record;
        for (size_t j = 0; is_new && j < i; j++)
            is_new = !walker.members[j].in_record ||
                     strcmp(walker.members[i].plain.text, walker.members[j].plain.text) != 0;
        if (is_new) names[count++] = member_name(&walker, &walker.members[i]);
    }
    return !failed(head->cx) && header_from_names(head->cx, names, count, header);
}
