# The library that asks a server's binary for its wait-event names. pgtrace embeds it. It takes none
# of the usual flags: it runs inside a foreign program, perhaps on another C library.
WAIT_NAMES_LIBRARY := $(BUILD)/preload/wait_names.so

$(WAIT_NAMES_LIBRARY): preload/wait_names.c
	@mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 $(WARNINGS) -Os -s -fPIC -shared -nostdlib -fno-stack-protector \
		-U_FORTIFY_SOURCE $< -o $@

# The assembler's .incbin is invisible to dependency files and to ccache, so embed it as C.
$(BUILD)/wait_names_library.h: $(WAIT_NAMES_LIBRARY)
	$(Q)od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g; s/ //g' > $@

$(BUILD)/user/capture/server/wait_names.o: $(BUILD)/wait_names_library.h
