# make            libchainconc.so        make test     the test suite (T=ledger picks files)
# make deps       system packages        make lint     format, linter and warnings
# make demo       the sample ledger      make bench    against the rivals (B=import picks jobs)
# make install    under PREFIX           make sanitize the suite under ASan and UBSan
# make fuzz       the file readers under libFuzzer (needs clang)

PREFIX ?= /usr/local
BUILD ?= build/release
LIBRARY ?= libchainconc.so
CFLAGS ?= -O3 -g
JOBS := $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += -j$(JOBS) --no-print-directory

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Without contraction, vector and portable code round alike.
LANGUAGE := -std=c11 -D_GNU_SOURCE -Iext -Iinclude -ffp-contract=off -fno-math-errno
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread
# The reference builds, as static archives: a plain -llapack may bring OpenBLAS and its threads.
LAPACK ?= $(foreach a,lapack/liblapack.a blas/libblas.a,$(shell $(CC) -print-file-name=$(a)))
LIBRARIES = $(LAPACK) -lz -lm

SOURCES := $(wildcard ext/*.c ext/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
C_FILES := $(shell find ext include data test -name '*.[ch]')
PYTHON_FILES := $(shell find $(wildcard test examples) -name '*.py')
SHELL_FILES := .ci/run .ci/install-packages test/bench/run $(wildcard examples/*.sh test/*/*.sh)
BLACK := black --quiet --line-length 100
GENERATOR := build/generate

.PHONY: all deps demo test sanitize fuzz lint format bench install uninstall clean
all: $(LIBRARY)

# `make deps test` must not start compiling while the packages are being installed.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))
deps:
	@.ci/install-packages

$(LIBRARY): $(OBJECTS) ext/exports.map
	@echo "link $@"
	@$(COMPILE) -shared $(LINK_CHECK) -Wl,--version-script=ext/exports.map $(LDFLAGS) \
	    -o $@ $(OBJECTS) $(LIBRARIES)
LINK_CHECK ?= -Wl,-z,defs

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) -fPIC -fvisibility=hidden -MMD -MP -c -o $@ $<
-include $(OBJECTS:.o=.d)

$(GENERATOR): $(wildcard data/*.[ch]) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $(filter %.c,$^) -lm

build/dense_chain: test/dense_chain.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $< -llapack

demo: $(LIBRARY)
	@sqlite3 -bail :memory: '.load ./libchainconc' '.read sql/demo.sql'

test: $(LIBRARY) build/dense_chain $(if $(wildcard data/*.c),$(GENERATOR))
	@$(TEST_ENVIRONMENT) tclsh test/run.tcl $(LIBRARY) $(T)

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize:
	@$(MAKE) test BUILD=build/sanitize LIBRARY=build/sanitize/libchainconc.so LINK_CHECK= \
	    CFLAGS='-O1 -g $(SANITIZERS)' \
	    TEST_ENVIRONMENT='LD_PRELOAD=$(shell $(CC) -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0'

# `make fuzz F=files FUZZ_SECONDS=60` picks targets. What they find is kept in build/fuzz.
F ?= files scanner cells
FUZZ_SECONDS ?= 300
FUZZ_COMPILE := clang $(LANGUAGE) -DSQLITE_CORE -DSMALL_BLOCKS -O1 -g $(SANITIZERS)
FUZZED := $(patsubst %.c,build/fuzz/%.o,$(wildcard ext/read/*.c) \
    $(addprefix ext/base/,$(addsuffix .c,amount context decimal hash hash_avx2 key key_table memory \
    parallel text timestamp)))
.PRECIOUS: build/fuzz/%.o build/fuzz/%.fuzzer
fuzz: $(F:%=build/fuzz/%.run)

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@$(FUZZ_COMPILE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<
-include $(FUZZED:.o=.d)

build/fuzz/%.fuzzer: build/fuzz/test/fuzz/%.o $(FUZZED)
	@$(FUZZ_COMPILE) -fsanitize=fuzzer -o $@ $^ -lsqlite3 -lz -lm

build/fuzz/%.run: build/fuzz/%.fuzzer
	@mkdir -p build/fuzz/$*-corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=5 -dict=test/fuzz/words.dict \
	    -artifact_prefix=build/fuzz/$*- build/fuzz/$*-corpus test/fuzz/seeds

TIDIED := $(patsubst %,build/lint/%.ok,$(filter %.c,$(C_FILES)))
lint: $(TIDIED)
	clang-format --dry-run --Werror $(C_FILES)
	$(BLACK) --check --diff $(PYTHON_FILES)
	pyflakes3 $(PYTHON_FILES)
	shellcheck $(SHELL_FILES)

build/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@echo "lint $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -Werror -O1 -MMD -MP -MT $@ -MF $@.d -c -o /dev/null $<
	@clang-tidy --quiet $< -- $(LANGUAGE) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@
-include $(TIDIED:=.d)

format:
	clang-format -i $(C_FILES)
	$(BLACK) $(PYTHON_FILES)

bench: $(LIBRARY) $(GENERATOR)
	@.ci/install-packages time
	@test/bench/run $(B)

install: $(LIBRARY)
	install -D -m 755 $(LIBRARY) $(DESTDIR)$(PREFIX)/lib/libchainconc.so
	install -D -m 644 include/chainconc.h $(DESTDIR)$(PREFIX)/include/chainconc.h
	$(if $(DESTDIR),,ldconfig || echo 'Add $(PREFIX)/lib to LD_LIBRARY_PATH.')

uninstall:
	rm -f $(DESTDIR)$(PREFIX)/lib/libchainconc.so $(DESTDIR)$(PREFIX)/include/chainconc.h

clean:
	rm -rf build libchainconc.so
