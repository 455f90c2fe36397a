/* Stands in for libFuzzer, with no need for clang: `PROGRAM SEED COUNT` tries that many short
 * random inputs, and prints `ok`. */
#include "base/random.h"
#include "fuzz.h"

#include <stdio.h>

int main(int count, char **words) {
    enum { SHORTEST = 11, LONGEST = 28 };
    require(count == 3);
    LLVMFuzzerInitialize(&count, &words);
    Random random = random_stream(strtoull(words[1], NULL, 10), 0);
    for (long left = strtol(words[2], NULL, 10); left > 0; left--) {
        uint8_t input[LONGEST];
        for (size_t i = 0; i < LONGEST; i++) input[i] = (uint8_t)random_bits(&random);
        LLVMFuzzerTestOneInput(input, SHORTEST + random_below(&random, LONGEST - SHORTEST));
    }
    puts("ok");
    return 0;
}
