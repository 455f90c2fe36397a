# make            libchainconc.so        make test      the test suite (T=ledger picks files)
# make deps       system packages        make lint      format, linter and warnings
# make demo       the sample ledger      make bench     against the rivals (B=import picks jobs)
# make static     libchainconc.a         make sanitize  the suite under ASan, LSan and UBSan
# make install    under PREFIX           make fuzz      readers and storage (needs clang)
# make dist       a source tarball       make packages  a wheel and an npm package
#
# Slower checks, which install what they need (docs/testing.md):
# test-thorough sanitize-threads coverage
# test-portable test-aarch64 test-newest test-git test-node test-datasette test-spark test-trino
# test-anvil

PREFIX ?= /usr/local
BUILD ?= build/release
LIBRARY ?= libchainconc.so
CFLAGS ?= -O3 -g
VERSION := $(shell sed -n 's/.*define CHAINCONC_VERSION "\(.*\)"/\1/p' include/chainconc.h)
OBJCOPY ?= objcopy
JOBS := $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),-j$(JOBS)) --no-print-directory

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Without contraction, vector and portable code round alike.
LANGUAGE := -std=c11 -D_GNU_SOURCE -Iext -Iinclude -Ibuild/generated -ffp-contract=off -fno-math-errno
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread
# The reference builds, as static archives: a plain -llapack may bring OpenBLAS and its threads.
LAPACK ?= $(foreach a,lapack/liblapack.a blas/libblas.a,$(shell $(CC) -print-file-name=$(a)))
LIBRARIES = $(LAPACK) -lz -lm

SOURCES := $(filter-out ext/hosts/%,$(wildcard ext/*.c ext/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
C_FILES := $(shell find ext include data test examples -name '*.[ch]')
PYTHON_FILES := $(shell find ext test examples -name '*.py')
SHELL_FILES := $(wildcard .ci/* test/bench/run ext/*/*.sh examples/*.sh examples/*/*.sh test/*/*.sh)
BLACK := black --quiet --line-length 100
GENERATOR := build/generate

.PHONY: all deps docs static demo test sanitize fuzz lint format bench install uninstall dist packages clean
.DELETE_ON_ERROR:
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

# One object, with LAPACK inside and every symbol but the header's made local.
ARCHIVE := build/libchainconc.a
PUBLIC = ${shell sed -n 's/^CHAINCONC_API [^(]*[ *]\([a-z0-9_]*\)(.*/\1/p' include/chainconc.h}
static: $(ARCHIVE)

$(ARCHIVE): $(OBJECTS) $(BUILD)/ext/hosts/linked.o
	@echo "link $@"
	@$(CC) -r -nostdlib -Wl,--force-group-allocation -o $(BUILD)/chainconc.o $^ $(LAPACK)
	@$(OBJCOPY) --strip-debug $(PUBLIC:%=--keep-global-symbol=%) $(BUILD)/chainconc.o
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/chainconc.o

ROUTINES := build/generated/routines.h
$(BUILD)/ext/hosts/linked.o build/lint/ext/hosts/linked.c.ok: $(ROUTINES)
$(ROUTINES): ext/hosts/routines.sh $(SOURCES) $(wildcard ext/*/*.h) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@$< $(CC) $(CPPFLAGS) >$@

$(GENERATOR): $(wildcard data/*.[ch]) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $(filter %.c,$^) -lm

build/dense_chain: test/dense_chain.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $< -llapack

build/%: test/%.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -pthread -rdynamic -o $@ $< -lsqlite3

FORGER := test/fuzz/shadow.c test/fuzz/forgery.c
build/forge: $(FORGER) test/fuzz/seeded.c $(wildcard test/fuzz/*.h) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $(filter %.c,$^) -lsqlite3

docs: $(LIBRARY)
	sqlite3 -bail :memory: '.load ./libchainconc' '.read docs/reference.sql' >docs/reference.md

TRAINING := $(patsubst %,ext/%.c,graph/digraph graph/ranges $(addprefix base/,context matrix memory parallel) \
    $(addprefix learn/,decoder encoder logistic negatives node2vec points procrustes \
    sorted_graph training wiring))
build/gradients: test/gradients.c $(TRAINING) $(wildcard ext/learn/*.h) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -DSQLITE_CORE -O2 -pthread -o $@ $(filter %.c,$^) -llapack -lsqlite3 -lm

demo: $(LIBRARY)
	@sqlite3 -bail :memory: '.load ./libchainconc' '.read sql/demo.sql'

# test/*.test need only the library. test/hosts/ installs it, and test/slow/ has targets of its own.
SUITES := '*' hosts/
RUN_TESTS = $(TEST_ENVIRONMENT) tclsh test/run.tcl $(LIBRARY)
TEST_TOOLS := $(addprefix build/,checksum concurrent dense_chain faults forge gradients old_host) $(GENERATOR)
test: $(LIBRARY) $(TEST_TOOLS)
	@$(RUN_TESTS) $(or $(T),$(SUITES))

# test/*.test on another build of the library: $(MAKE) $(call variant,NAME) VARIABLE=VALUE...
variant = test SUITES="'*'" BUILD=build/$1 LIBRARY=build/$1/libchainconc.so

# The library stays loaded to the end, so that a leak's report can name its functions. To see past
# SQLite's allocator to them, run again with ASAN_OPTIONS=fast_unwind_on_malloc=0.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize: $(TEST_TOOLS)
	@$(MAKE) $(call variant,sanitize) LINK_CHECK=-Wl,-z,nodelete CFLAGS='-O1 -g1 $(SANITIZERS)' \
	    TEST_ENVIRONMENT='TEST_TCLSH="env LD_PRELOAD=$(shell $(CC) -print-file-name=libasan.so) tclsh"'

# Programs that a test starts inherit the sanitizer, and fail on a race as the test does.
sanitize-threads: $(TEST_TOOLS)
	@$(MAKE) $(call variant,threads) T='$(or $(T),threads concurrent)' LINK_CHECK= \
	    CFLAGS='-O1 -g1 -fsanitize=thread -DCHAINCONC_PORTABLE' \
	    TEST_ENVIRONMENT='TSAN_OPTIONS=halt_on_error=1 \
	    TEST_TCLSH="env LD_PRELOAD=$(shell $(CC) -print-file-name=libtsan.so) tclsh"'

test-thorough: $(LIBRARY) $(TEST_TOOLS)
	@THOROUGH=1 $(RUN_TESTS) $(or $(T),faults damage forged durability threads)

# The lines of each file that no test ran are marked ##### in build/coverage/lines.
coverage: $(TEST_TOOLS)
	@rm -f build/coverage/ext/*.gcda build/coverage/ext/*/*.gcda
	@$(MAKE) $(call variant,coverage) CFLAGS='-O1 --coverage'
	@gcov --stdout $(SOURCES:%.c=build/coverage/%.o) >build/coverage/lines 2>/dev/null
	@tclsh test/coverage.tcl build/coverage/lines 90

SLOW_TESTS := test-anvil test-git test-node test-datasette test-spark test-trino
.PHONY: sanitize-threads test-thorough coverage test-portable test-aarch64 test-newest $(SLOW_TESTS)
test-portable: $(TEST_TOOLS)
	@$(MAKE) $(call variant,portable) CFLAGS='-O1 -DCHAINCONC_PORTABLE'

ARM := $(CURDIR)/build/aarch64/root
ARM_LIB := $(ARM)/usr/lib/aarch64-linux-gnu
# These load the library into programs of this machine, such as its sqlite3 shell.
NATIVE_SUITES := concurrent contract docs durability faults_% forged loading
ARM_SUITES := $(filter-out $(NATIVE_SUITES),$(basename $(notdir $(wildcard test/*.test))))
test-aarch64: $(TEST_TOOLS)
	@test/slow/aarch64-root.sh $(ARM)
	@$(MAKE) $(call variant,aarch64) SUITES='$(ARM_SUITES)' \
	    CC=aarch64-linux-gnu-gcc CFLAGS='-O2 -Werror' \
	    CPPFLAGS='-idirafter $(ARM)/usr/include' LDFLAGS='-L$(ARM)/lib/aarch64-linux-gnu -L$(ARM_LIB)' \
	    LAPACK='$(ARM_LIB)/lapack/liblapack.a $(ARM_LIB)/blas/libblas.a' \
	    TEST_ENVIRONMENT='TEST_TCLSH="qemu-aarch64 -L $(ARM) $(ARM)/usr/bin/tclsh8.6"'

# The system's shell refuses a library of another version, so tests start it without this one.
NEWEST := $(CURDIR)/build/conda/sqlite
test-newest: $(LIBRARY) $(TEST_TOOLS)
	@.ci/conda-environment $(NEWEST) libsqlite
	@printf '#!/bin/sh\nexec env -u LD_PRELOAD %s "$$@"\n' "$$(command -v sqlite3)" | \
	    install -D /dev/stdin $(NEWEST)/shell/sqlite3
	@echo 'puts "SQLite [package require sqlite3; sqlite3 -version]"' | $(NEWEST_TCLSH)
	@PATH=$(NEWEST)/shell:$$PATH TEST_TCLSH='$(NEWEST_TCLSH)' $(RUN_TESTS) $(T)
NEWEST_TCLSH := env LD_PRELOAD=$(NEWEST)/lib/libsqlite3.so tclsh

$(SLOW_TESTS): test-%: $(LIBRARY) $(TEST_TOOLS)
	@$(RUN_TESTS) slow/$*

# `make fuzz F=files FUZZ_SECONDS=60` picks targets. What they find is kept in build/fuzz.
F ?= files scanner cells shadow
FUZZ_SECONDS ?= 300
FUZZ_COMPILE := clang $(LANGUAGE) -DSQLITE_CORE -DSMALL_BLOCKS -O1 -g $(SANITIZERS)
FUZZED := $(patsubst %.c,build/fuzz/%.o,$(wildcard ext/read/*.c) \
    $(addprefix ext/base/,$(addsuffix .c,amount context decimal digits hash hash_avx2 key key_table memory \
    parallel text timestamp)))
.PRECIOUS: build/fuzz/%.o build/fuzz/%.fuzzer
fuzz: $(F:%=build/fuzz/%.run)

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@$(FUZZ_COMPILE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<
-include $(FUZZED:.o=.d) $(wildcard build/fuzz/test/fuzz/*.d)

build/fuzz/%.fuzzer: build/fuzz/test/fuzz/%.o $(FUZZED)
	@$(FUZZ_COMPILE) -fsanitize=fuzzer -o $@ $^ -lsqlite3 -lz -lm

build/fuzz/%.run: build/fuzz/%.fuzzer
	@mkdir -p build/fuzz/$*-corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=5 -dict=test/fuzz/words.dict \
	    -artifact_prefix=build/fuzz/$*- build/fuzz/$*-corpus test/fuzz/seeds

# This target loads a whole library, built for it.
FUZZED_LIBRARY := build/fuzz/library/libchainconc.so
build/fuzz/shadow.fuzzer: $(FORGER:%.c=build/fuzz/%.o)
	@$(FUZZ_COMPILE) -fsanitize=fuzzer -rdynamic -o $@ $^ -lsqlite3

build/fuzz/shadow.run: build/fuzz/shadow.fuzzer
	@$(MAKE) BUILD=build/fuzz/library LIBRARY=$(FUZZED_LIBRARY) CC=clang LINK_CHECK=-Wl,-z,nodelete \
	    LAPACK='$(LAPACK)' CFLAGS='-O1 -g1 -D__SANITIZE_ADDRESS__ $(SANITIZERS) -fsanitize=fuzzer-no-link'
	@mkdir -p build/fuzz/shadow-corpus
	FUZZED_LIBRARY=$(FUZZED_LIBRARY) $< -max_total_time=$(FUZZ_SECONDS) -max_len=67 -len_control=0 \
	    -timeout=300 -artifact_prefix=build/fuzz/shadow- build/fuzz/shadow-corpus

# How far the analyser explores each function. Its own default, 225000, takes several times as long.
ANALYSER_NODES ?= 20000
TIDIED := $(patsubst %,build/lint/%.ok,$(filter %.c,$(C_FILES)))
lint: $(TIDIED)
	tclsh test/layers.tcl ext
	clang-format --dry-run --Werror $(C_FILES)
	$(BLACK) --check --diff $(PYTHON_FILES)
	pyflakes3 $(PYTHON_FILES)
	mypy --strict --cache-dir build/mypy examples/collector
	shellcheck $(SHELL_FILES)

build/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@echo "lint $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LANGUAGE) \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@
-include $(TIDIED:=.d)

format:
	clang-format -i $(C_FILES)
	$(BLACK) $(PYTHON_FILES)

bench: $(LIBRARY) $(GENERATOR)
	@.ci/install-packages time
	@test/bench/run $(B)

INSTALLED := $(DESTDIR)$(PREFIX)
LDCONFIG ?= $(if $(DESTDIR),true,ldconfig)
COLLECTOR := lib/chainconc/collector
install: $(LIBRARY) $(ARCHIVE)
	install -D -m 755 $(LIBRARY) '$(INSTALLED)/lib/libchainconc.so'
	install -D -m 644 $(ARCHIVE) '$(INSTALLED)/lib/libchainconc.a'
	install -D -m 644 include/chainconc.h '$(INSTALLED)/include/chainconc.h'
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' ext/hosts/chainconc.pc.in | \
	    install -D -m 644 /dev/stdin '$(INSTALLED)/lib/pkgconfig/chainconc.pc'
	install -D -m 644 -t '$(INSTALLED)/$(COLLECTOR)' examples/collector/*.py
	chmod 755 '$(INSTALLED)/$(COLLECTOR)/collect.py'
	mkdir -p '$(INSTALLED)/bin'
	ln -sf ../$(COLLECTOR)/collect.py '$(INSTALLED)/bin/chainconc-collect'
	@$(LDCONFIG) 2>/dev/null || echo 'To load it by name, add $(PREFIX)/lib to LD_LIBRARY_PATH.'

uninstall:
	rm -f $(foreach file,lib/libchainconc.so lib/libchainconc.a include/chainconc.h \
	    lib/pkgconfig/chainconc.pc bin/chainconc-collect,'$(INSTALLED)/$(file)')
	rm -rf '$(INSTALLED)/$(COLLECTOR)'
	@$(LDCONFIG) 2>/dev/null || true

# The files that git tracks, as they stand in the work tree.
DIST ?= build/dist
dist:
	@mkdir -p $(DIST)
	git ls-files -z >build/tracked
	tar -czf $(DIST)/chainconc-$(VERSION).tar.gz --owner=0 --group=0 \
	    --transform 's|^|chainconc-$(VERSION)/|' --null -T build/tracked

# What the wheel and the npm package hold. Their own builds ask for it.
build/package/libchainconc.so: $(LIBRARY)
	@mkdir -p $(@D)
	@$(OBJCOPY) --strip-debug $< $@

packages: build/package/libchainconc.so
	@mkdir -p $(DIST)
	env -u MAKEFLAGS python3 -m pip wheel --quiet --no-deps --wheel-dir $(DIST) .
	env -u MAKEFLAGS npm pack --silent --pack-destination $(DIST)

clean:
	rm -rf build libchainconc.so
