/* A cause has one colour, in every table and chart of every page. */
#pragma once

/* The class in style.css that sets it. Static, and never NULL. */
const char *cause_colour(const char *id);
