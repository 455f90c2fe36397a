#include "base/collations.h"

#include "base/decimal.h"
#include "base/key.h"
#include "base/timestamp.h"

static int compare_bytes(int a_size, const void *a, int b_size, const void *b) {
    int order = a_size && b_size ? memcmp(a, b, MIN(a_size, b_size)) : 0;
    return order ? order : a_size - b_size;
}

/* For text that one or both sides could not read: it comes last, in byte order. */
static int compare_unread(bool a_read, int a_size, const void *a, bool b_read, int b_size,
                          const void *b) {
    return a_read != b_read ? b_read - a_read : compare_bytes(a_size, a, b_size, b);
}

static int compare_keys(uint32_t width, int a_size, const void *a, int b_size, const void *b) {
    if (a_size == b_size && compare_bytes(a_size, a, b_size, b) == 0) return 0;
    uint8_t a_buffer[KEY_BUFFER_SIZE], b_buffer[KEY_BUFFER_SIZE];
    Key a_key, b_key;
    bool a_read = key_parse(a, a_size, width, a_buffer, &a_key);
    bool b_read = key_parse(b, b_size, width, b_buffer, &b_key);
    if (!a_read || !b_read) return compare_unread(a_read, a_size, a, b_read, b_size, b);
    return key_compare(a_key, b_key, width);
}

static int compare_addresses(void *unused, int a_size, const void *a, int b_size, const void *b) {
    (void)unused;
    return compare_keys(ADDRESS_WIDTH, a_size, a, b_size, b);
}

static int compare_hashes(void *unused, int a_size, const void *a, int b_size, const void *b) {
    (void)unused;
    return compare_keys(HASH_WIDTH, a_size, a, b_size, b);
}

static int compare_values(void *unused, int a_size, const void *a, int b_size, const void *b) {
    (void)unused;
    Decimal a_number, b_number;
    bool a_read = decimal_scan(a, a_size, &a_number), b_read = decimal_scan(b, b_size, &b_number);
    if (!a_read || !b_read) return compare_unread(a_read, a_size, a, b_read, b_size, b);
    return decimal_compare(&a_number, &b_number);
}

static int compare_times(void *unused, int a_size, const void *a, int b_size, const void *b) {
    (void)unused;
    int64_t a_time, b_time;
    bool a_read = time_parse(a, a_size, &a_time), b_read = time_parse(b, b_size, &b_time);
    if (!a_read || !b_read) return compare_unread(a_read, a_size, a, b_read, b_size, b);
    return (a_time > b_time) - (a_time < b_time);
}

int collations_register(sqlite3 *db) {
    static const struct {
        const char *name;
        int (*compare)(void *, int, const void *, int, const void *);
    } COLLATIONS[] = {{ADDRESS_COLLATION, compare_addresses},
                      {HASH_COLLATION, compare_hashes},
                      {VALUE_COLLATION, compare_values},
                      {TIME_COLLATION, compare_times}};
    int code = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(COLLATIONS) && code == SQLITE_OK; i++)
        code = sqlite3_create_collation(db, COLLATIONS[i].name, SQLITE_UTF8, NULL,
                                        COLLATIONS[i].compare);
    return code;
}

bool collation_finds_addresses(const char *collation) {
    return sqlite3_stricmp(collation, ADDRESS_COLLATION) == 0 ||
           sqlite3_stricmp(collation, "BINARY") == 0;
}
