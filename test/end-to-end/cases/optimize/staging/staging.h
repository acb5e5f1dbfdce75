#ifndef STAGING_H
#define STAGING_H

/* Long enough for the runtime to keep a buffer on the device. */
enum { CELLS = 20000 };

#ifdef __cplusplus
extern "C" {
#endif
void join(int *argc, char ***argv, int *rank);
void leave(void);
/* Sends `count` cells up, and receives at most CELLS from below. The lowest rank gets none. */
void pass_up(const int *out, int count, int *in);
void pass_down(const int *out, int *in);
void print_sum(const char *name, const int *values);

void to_host(int *host, const int *device, int count);
void to_device(int *device, const int *host, int count);
void stir(int *cells, const int *ghosts, int step);
#ifdef __cplusplus
}
#endif

#endif
