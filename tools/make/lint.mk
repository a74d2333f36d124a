# What tools/test needs to know of the build.
.PHONY: print-tidy-flags

# The build makes the generated headers.
print-tidy-flags: all
	@printf '%s\n' $(USER_CPPFLAGS)
