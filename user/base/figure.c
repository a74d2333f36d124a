#include "base/figure.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* Beyond this a double has no exact digits to group. */
#define LARGEST_GROUPED 1e15

G_GNUC_PRINTF(1, 2)
static struct figure formatted(const char *format, ...)
{
	struct figure result;
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

struct figure figure_count(double value)
{
	struct figure digits = formatted("%.0f", fabs(value));
	struct figure result = {{0}};
	size_t length = strlen(digits.text);
	char *out = result.text;

	if (!isfinite(value))
		return formatted("-");
	if (fabs(value) >= LARGEST_GROUPED)
		return formatted("%.2e", value);
	if (value < -0.5)
		*out++ = '-';
	for (size_t index = 0; index < length; index++) {
		if (index > 0 && (length - index) % 3 == 0)
			*out++ = ',';
		*out++ = digits.text[index];
	}
	return result;
}

struct figure figure(double value)
{
	double size = fabs(value);

	if (!isfinite(value))
		return formatted("-");
	if (size < 0.005)
		return formatted("0.0");
	if (size < 0.995)
		return formatted("%.2f", value);
	if (size < 99.95)
		return formatted("%.1f", value);
	if (size >= 10000) {
		double unit = pow(10, floor(log10(size)) - 2);

		value = round(value / unit) * unit;
	}
	return figure_count(value);
}

struct figure figure_signed(double value)
{
	return formatted("%s%s", isfinite(value) && value >= 0.005 ? "+" : "", figure(value).text);
}

struct figure figure_percent(double share)
{
	double percent = 100 * share;

	if (!isfinite(percent))
		return formatted("-");
	if (fabs(percent) < 0.05)
		return formatted("0.0%%");
	/* "100%" is kept for the whole. */
	if (fabs(percent) < 9.95 || (percent >= 99.5 && percent < 99.95))
		return formatted("%.1f%%", percent);
	return formatted("%s%%", figure_count(percent).text);
}

struct figure figure_duration(double micros)
{
	if (!isfinite(micros))
		return formatted("-");
	if (fabs(micros) < 999.5)
		return formatted("%s us", figure(micros).text);
	if (fabs(micros) < 999500)
		return formatted("%s ms", figure(micros / 1e3).text);
	return formatted("%s s", figure(micros / 1e6).text);
}
