#pragma once

/* A file that comes with the program, by its paths from an installed and from a freshly built one. */
char* companion_path(const char* installed, const char* built);
