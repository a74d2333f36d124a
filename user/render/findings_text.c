#include "render/sections.h"

void print_findings(struct page *page, const json_t *document)
{
	json_t *finding;
	size_t index;

	json_array_foreach(json_object_get(document, "findings"), index, finding) {
		if (index == 0)
			page_heading(page, "Findings");
		page_bullet(page, "[%s] %s %s Fix: %s", get_string_or(finding, "id", ""),
			    get_string_or(finding, "message", ""),
			    get_string_or(finding, "evidence", ""),
			    get_string_or(finding, "fix", ""));
	}
}
