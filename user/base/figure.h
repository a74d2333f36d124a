/* Numbers for people, usable as printf arguments: figure(x).text. NAN gives "-". */
#pragma once

struct figure {
	char text[40];
};

struct figure figure(double value);	      /* 45,400 or 30.1: about three digits */
struct figure figure_signed(double value);    /* +1,000 */
struct figure figure_count(double value);     /* 45,412: every digit of a whole number */
struct figure figure_percent(double share);   /* 0.31 -> 31% */
struct figure figure_duration(double micros); /* 850 us, 1.2 ms, 43 s */
