/* The sections of text and Markdown output. render.c has their order for each kind of document. */
#pragma once
#include "render/page.h"

/* Each prints nothing when the document lacks its keys. */
void print_series(struct page *page, const json_t *report);
void print_answer(struct page *page, const json_t *report);
void print_roots(struct page *page, const json_t *report);
void print_causes(struct page *page, const json_t *report);
void print_machine(struct page *page, const json_t *report);
void print_run_notes(struct page *page, const json_t *report);
void print_not_observed(struct page *page, const json_t *document);
