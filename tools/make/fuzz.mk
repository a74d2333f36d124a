# make fuzz    build/fuzz/fuzz_NAME for each tests/fuzz/fuzz_NAME.c: libFuzzer, ASan and UBSan
FUZZ_BUILD := build/fuzz
FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzz

fuzz:
	$(Q)$(MAKE) --no-print-directory SANITIZE=1 BUILD=$(FUZZ_BUILD) CC="$(CLANG)" \
		CFLAGS="-g -fsanitize=fuzzer-no-link,float-cast-overflow -Wno-missing-field-initializers" \
		$(addprefix $(FUZZ_BUILD)/,$(FUZZERS))

$(FUZZ_BUILD)/fuzz_%: $(FUZZ_BUILD)/tests/fuzz/fuzz_%.o $(FUZZ_BUILD)/libpgtrace.a
	$(Q)$(CC) $(CFLAGS) $(SANITIZERS) -fsanitize=fuzzer $(LDFLAGS) $^ $(USER_LIBS) -o $@

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
