/* Cumulative distributions of latency and of schedule lag. */
#include <math.h>

#include "render/html/charts.h"
#include "render/html/plot.h"

#define LOWEST_QUANTILE 0.005
#define HIGHEST_QUANTILE 0.999995

struct curve {
	const json_t *cdf; /* [[us, fraction at or below]] */
	const char *class, *name;
};

static struct figure percentile_label(double fraction)
{
	struct figure label;

	g_snprintf(label.text, sizeof(label.text), "p%g", 100 * fraction);
	return label;
}

static struct figure duration_label(double us)
{
	struct figure label;

	g_snprintf(label.text, sizeof(label.text), "%g %s",
		   us >= 1e6   ? us / 1e6
		   : us >= 1e3 ? us / 1e3
			       : us,
		   us >= 1e6   ? "s"
		   : us >= 1e3 ? "ms"
			       : "us");
	return label;
}

static GArray *points_of(const json_t *cdf)
{
	GArray *points = points_new();
	const json_t *pair;
	size_t index;

	json_array_foreach(cdf, index, pair) {
		double us = json_number_value(json_array_get(pair, 0));
		double fraction = json_number_value(json_array_get(pair, 1));

		if (us > 0 && fraction >= LOWEST_QUANTILE && fraction <= HIGHEST_QUANTILE)
			points_add(points, us, fraction);
	}
	return points;
}

static void include_curve(struct plot *plot, const struct curve *curve)
{
	g_autoptr(GArray) points = points_of(curve->cdf);

	for (guint i = 0; i < points->len; i++) {
		axis_include(&plot->x, g_array_index(points, struct point, i).x);
		axis_include(&plot->y, g_array_index(points, struct point, i).y);
	}
}

static void draw_curve(const struct plot *plot, const struct curve *curve)
{
	g_autoptr(GArray) points = points_of(curve->cdf);

	plot_line(plot, curve->class, points);
	for (guint i = 0; i < points->len; i++) {
		struct point point = g_array_index(points, struct point, i);

		plot_open_dot(plot, "target", point, 6);
		markup_tooltip(plot->out, "circle", "%s: %.4f%% within %.1f us", curve->name,
			       100 * point.y, point.x);
	}
}

static void draw_distributions(struct page *page, const char *what, const struct curve *curves,
			       size_t count, const json_t *crossings)
{
	struct plot plot = {
		.x = axis_empty(SCALE_LOG, what),
		.y = axis_empty(SCALE_QUANTILE, "percentile"),
		.height_px = 210,
	};
	const json_t *crossing;
	size_t index;

	for (size_t i = 0; i < count; i++)
		include_curve(&plot, &curves[i]);
	if (isnan(plot.x.low))
		return;
	plot.x.format = duration_label;
	plot.y.format = percentile_label;
	plot.out = figure_begin(page, "Distribution of %s (further left is faster)", what);
	plot_begin(&plot);
	json_array_foreach(crossings, index, crossing)
		plot_mark(&plot, get_number(crossing, "us"), index == 0 ? "they cross" : NULL);
	for (size_t i = 0; i < count; i++)
		draw_curve(&plot, &curves[i]);
	plot_end(&plot);
	if (count > 1) {
		legend_begin(plot.out);
		legend_add(plot.out, "side-a", "A, solid");
		legend_add(plot.out, "side-b", "B, dashed");
		legend_end(plot.out);
	}
	figure_end(plot.out);
}

static void draw_key(struct page *page, const json_t *distribution, const char *what)
{
	struct curve alone = {json_object_get(distribution, "cdf"), "side-a", what};
	struct curve both[] = {
		{json_object_get(distribution, "cdf_a"), "side-a", "A"},
		{json_object_get(distribution, "cdf_b"), "side-b", "B"},
	};

	if (alone.cdf)
		draw_distributions(page, what, &alone, 1, NULL);
	else
		draw_distributions(page, what, both, 2, json_object_get(distribution, "crossings"));
}

void chart_latency(struct page *page, const json_t *document)
{
	if (!page_is_html(page))
		return;
	draw_key(page, json_object_get(document, "tail"), "latency");
	draw_key(page, json_object_get(document, "schedule_lag_us"), "schedule lag");
}
