/* The generator's four CSV files. */
#include "generator.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { HELD_ROWS = 1 << 16, LINE_SIZE = 512, FILE_BUFFER = 1 << 16 };
enum { FIRST_BLOCK = 24000000, FIRST_TIME = 1774483200 /* 2026-03-26 */ };
enum { STREAM_ADDRESS = 1, STREAM_TRANSACTION, STREAM_BLOCK, STREAM_TOKEN, STREAM_SHUFFLE };

_Noreturn void die(const char *problem, const char *subject) {
    fprintf(stderr, "generate: %s: %s\n", subject, problem);
    exit(1);
}

void *allocate(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (!block) die("try a smaller scale", "out of memory");
    return block;
}

/* Each of these writes a field and a comma, and returns where the next field starts. */

static char *put_hex(char *at, const Output *output, int stream, uint64_t number, int digits) {
    Random random = random_stream(output->seed, number << 3 | stream);
    *at++ = '0';
    *at++ = 'x';
    for (int done = 0; done < digits; done += 8) {
        uint64_t nibbles = random_bits(&random) & 0x0f0f0f0f0f0f0f0f;
        uint64_t letters = (nibbles + 0x0606060606060606) >> 4 & 0x0101010101010101;
        uint64_t text = nibbles + 0x3030303030303030 + letters * ('a' - '0' - 10);
        memcpy(at + done, &text, sizeof text);
    }
    at[digits] = ',';
    return at + digits + 1;
}

static char *put_address(char *at, const Output *output, Id id) {
    if (id == ZERO_ID) return stpcpy(at, "0x0000000000000000000000000000000000000000,");
    if (id == DEAD_ID) return stpcpy(at, "0x000000000000000000000000000000000000dead,");
    return put_hex(at, output, STREAM_ADDRESS, id, 40);
}

static char *put_digits(char *at, uint64_t number, int least) {
    char digits[20];
    int first = sizeof digits;
    for (; number || least > 0; number /= 10, least--) digits[--first] = (char)('0' + number % 10);
    return mempcpy(at, digits + first, sizeof digits - first);
}

static char *put_number(char *at, Value number) {
    const uint64_t token = 1000000000000000000;
    uint64_t whole = (uint64_t)(number / token);
    at = put_digits(at, whole, 0);
    at = put_digits(at, (uint64_t)(number - (Value)whole * token), whole ? 18 : 1);
    return stpcpy(at, ",");
}

static char *put_time(char *at, const Output *output, uint32_t block) {
    uint32_t seconds = block % DAY_BLOCKS * BLOCK_SECONDS;
    at = stpcpy(at, output->dates[block / DAY_BLOCKS]);
    at = stpcpy(put_digits(at, seconds / 3600, 2), ":");
    at = stpcpy(put_digits(at, seconds / 60 % 60, 2), ":");
    return stpcpy(put_digits(at, seconds % 60, 2), " UTC,");
}

static void write_line(FILE *file, char *line, char *end) {
    end[-1] = '\n';
    if (!fwrite(line, end - line, 1, file)) die(strerror(errno), "cannot write");
}

static void write_row(const Output *output, const Row *row) {
    char line[LINE_SIZE], *at = line;
    if (output->full_layout) at = put_hex(at, output, STREAM_TOKEN, 0, 40);
    at = put_address(at, output, row->from);
    at = put_address(at, output, row->to);
    at = put_number(at, row->value);
    at = put_hex(at, output, STREAM_TRANSACTION, row->transaction, 64);
    if (output->full_layout) at = put_number(at, row->log_index);
    at = put_time(at, output, row->block);
    if (output->full_layout) {
        at = put_number(at, FIRST_BLOCK + row->block);
        at = put_hex(at, output, STREAM_BLOCK, row->block, 64);
    }
    write_line(output->transfers, line, at);
}

void write_transfer(Output *output, Row row) {
    size_t count = output->held_count;
    size_t place = random_below(&output->shuffle, MIN(count + 1, HELD_ROWS));
    if (count == HELD_ROWS)
        write_row(output, &output->held[place]);
    else
        output->held[output->held_count++] = output->held[place];
    output->held[place] = row;
}

void write_balance(Output *output, Id id, Value balance) {
    if (balance == 0) return;
    char line[LINE_SIZE];
    write_line(output->balances, line, put_number(put_address(line, output, id), balance));
}

void write_label(Output *output, Id id, const char *name, const char *entity, const char *kind) {
    char address[LINE_SIZE];
    *put_address(address, output, id) = '\0';
    fprintf(output->labels, "%s%s,%s,%s\n", address, name, entity, kind);
}

void write_planted(Output *output, Id id, const char *role, const char *group) {
    char address[LINE_SIZE];
    *put_address(address, output, id) = '\0';
    fprintf(output->planted, "%s%s,%s\n", address, role, group);
}

static FILE *create(const char *directory, const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", directory, name) < 0) die(strerror(errno), name);
    FILE *file = fopen(path, "wb");
    if (!file) die(strerror(errno), path);
    free(path);
    return file;
}

void output_open(Output *output, const char *directory, FILE *transfers) {
    if (mkdir(directory, 0777) != 0 && errno != EEXIST) die(strerror(errno), directory);
    output->transfers = transfers ? transfers : create(directory, "transfers.csv");
    output->balances = create(directory, "balances.csv");
    output->labels = create(directory, "labels.csv");
    output->planted = create(directory, "planted.csv");
    static char buffer[FILE_BUFFER];
    setvbuf(output->transfers, buffer, _IOFBF, sizeof buffer);
    fputs(output->full_layout ? "token_address,from_address,to_address,value,transaction_hash,"
                                "log_index,block_timestamp,block_number,block_hash\n"
                              : "from,to,value,evt_tx_hash,block_timestamp\n",
          output->transfers);
    fputs("address,balance\n", output->balances);
    fputs("address,name,entity,kind\n", output->labels);
    fputs("address,role,group\n", output->planted);

    output->shuffle = random_stream(output->seed, STREAM_SHUFFLE);
    output->held = allocate(HELD_ROWS, sizeof(Row));
    for (size_t day = 0; day < COUNT_OF(output->dates); day++) {
        time_t midnight = FIRST_TIME + (time_t)day * DAY_BLOCKS * BLOCK_SECONDS;
        strftime(output->dates[day], sizeof output->dates[day], "%Y-%m-%d ", gmtime(&midnight));
    }
}

void output_close(Output *output) {
    for (size_t i = 0; i < output->held_count; i++) write_row(output, &output->held[i]);
    free(output->held);
    FILE *files[] = {output->transfers, output->balances, output->labels, output->planted};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (ferror(files[i]) || fclose(files[i]) != 0) die(strerror(errno), "cannot write");
}
