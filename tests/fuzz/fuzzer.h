/* libFuzzer's entry point. tools/fuzz also uses seeds/NAME/ and NAME.dict from this folder. */
#pragma once
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
