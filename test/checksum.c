/* `checksum SEED` prints the XXH3 of each line of hexadecimal bytes that it reads. With it, tests
 * state the storage format a second time. */
#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
    if (count != 2) return 2;
    for (char line[16384]; fgets(line, sizeof line, stdin);) {
        size_t size = strlen(line) / 2;
        for (size_t i = 0; i < size; i++)
            line[i] = (char)strtol((char[]){line[2 * i], line[2 * i + 1], '\0'}, NULL, 16);
        unsigned long long sum = XXH3_64bits_withSeed(line, size, strtoull(words[1], NULL, 10));
        printf("%llu\n", sum);
    }
    return 0;
}
