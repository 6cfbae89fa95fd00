/* Messages and exit statuses. */
#pragma once

enum { EXIT_WRONG = 1, EXIT_REFUSED = 2, EXIT_PEER_WRONG = 3 };

/* Writes one line to stderr. */
__attribute__((format(printf, 1, 2))) void complain(const char* format, ...);
/* The same, and ends the program. */
__attribute__((format(printf, 1, 2))) _Noreturn void refuse(const char* format, ...);
/* Refuses to go on after a failure of our library, which has said why. */
void require_success(int code);
/* Until called with NULL, messages begin with this place. */
void blame_line(const char* path, long line);
/* Gives `status`, unless the output could not be written. */
int flush_output(int status);
