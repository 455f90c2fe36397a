/* `checksum SEED HEX` prints the XXH3 of the bytes, with which tests restate the storage format. */
#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
    if (count != 3) return 2;
    char *bytes = words[2];
    size_t size = strlen(bytes) / 2;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtol((char[]){bytes[2 * i], bytes[2 * i + 1], '\0'}, NULL, 16);
    unsigned long long sum = XXH3_64bits_withSeed(bytes, size, strtoull(words[1], NULL, 10));
    return printf("%llu\n", sum) < 0;
}
