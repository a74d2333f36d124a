/* A map of the machine: nodes hold cores, cores hold CPUs, and bars show who ran on each. */
#include <math.h>

#include "render/html/charts.h"
#include "render/html/plot.h"

#define BAR_HEIGHT 40

static void draw_share(FILE *out, const char *class, int x, double share)
{
	double height = BAR_HEIGHT * fmin(fmax(share, 0), 1);

	markup(out, "<rect class=\"%s\" x=\"%d\" y=\"%.1f\" width=\"14\" height=\"%.1f\"/>", class,
	       x, BAR_HEIGHT - height, height);
}

static void draw_cpu(FILE *out, const json_t *cpu, double largest)
{
	double server = get_number_or(cpu, "server_share", 0),
	       client = get_number_or(cpu, "client_share", 0);

	markup(out,
	       "<svg width=\"36\" height=\"56\"><rect class=\"well\" x=\"2\" width=\"32\" "
	       "height=\"%d\"/>",
	       BAR_HEIGHT);
	draw_share(out, "c-server", 3, server / largest);
	draw_share(out, "c-client", 19, client / largest);
	markup(out, "<text x=\"18\" y=\"53\" text-anchor=\"middle\">%.0f</text>",
	       get_number(cpu, "cpu"));
	markup(out,
	       "<title>CPU %.0f: %.1f%% of the backends' running time, %.1f%% of "
	       "pgbench's</title></svg>\n",
	       get_number(cpu, "cpu"), 100 * server, 100 * client);
}

static bool differ_in(const json_t *cpu, const json_t *other, const char *key)
{
	return !other || get_number_or(cpu, key, -1) != get_number_or(other, key, -1);
}

static int by_topology(const void *left, const void *right)
{
	static const char *const keys[] = {"node", "core", "cpu"};

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		double x = get_number_or(*(json_t *const *)left, keys[i], -1);
		double y = get_number_or(*(json_t *const *)right, keys[i], -1);

		if (x != y)
			return x < y ? -1 : 1;
	}
	return 0;
}

static void draw_map(struct page *page, const json_t *owner, const char *caption)
{
	g_autoptr(GPtrArray) cpus = g_ptr_array_new();
	json_t *cpu, *previous = NULL;
	double largest = 0;
	size_t index;
	FILE *out;

	json_array_foreach(json_object_get(json_object_get(owner, "placement"), "cpus"), index,
			   cpu) {
		largest = fmax(largest, fmax(get_number(cpu, "server_share"),
					     get_number(cpu, "client_share")));
		g_ptr_array_add(cpus, cpu);
	}
	if (largest == 0)
		return;
	g_ptr_array_sort(cpus, by_topology);
	out = figure_begin(page, "%s", caption);
	for (guint i = 0; i < cpus->len; i++, previous = cpu) {
		cpu = cpus->pdata[i];
		if (differ_in(cpu, previous, "node"))
			fprintf(out,
				"%s<div class=\"node\">node %.0f</div><div class=\"cores\"><div "
				"class=\"core\">",
				previous ? "</div></div>" : "", get_number_or(cpu, "node", 0));
		else if (differ_in(cpu, previous, "core"))
			fputs("</div><div class=\"core\">", out);
		draw_cpu(out, cpu, largest);
	}
	fputs("</div></div>\n", out);
	legend_begin(out);
	legend_add(out, "c-server", "backends");
	legend_add(out, "c-client", "pgbench");
	legend_end(out);
	figure_end(out);
}

void chart_placement(struct page *page, const json_t *document)
{
	const json_t *sides = json_object_get(document, "sides");

	if (!page_is_html(page))
		return;
	draw_map(page, document, "Where each side ran (a box is a core)");
	if (!sides)
		return;
	fputs("<div class=\"pair\">\n", page_begin_markup(page));
	draw_map(page, json_object_get(sides, "a"), "Where A ran (a box is a core)");
	draw_map(page, json_object_get(sides, "b"), "Where B ran");
	fputs("</div>\n", page_begin_markup(page));
}
