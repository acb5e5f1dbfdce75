/* Turns off what `hpc-migrate --optimize` did, in the whole program. A file includes it when it is
 * built under other macros than those for which the optimizations were proved. */
#ifndef HPCM_UNOPTIMIZED_H
#define HPCM_UNOPTIMIZED_H

/* clang-format off */
#pragma message("hpc-migrate: this file is built with other macros than were analysed, so the program runs unoptimized; migrate it again with these flags to get the optimizations back")
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif

/* The runtime looks for this when it is loaded, before any constructor of the program runs. */
extern char hpcm_unoptimized __attribute__((__weak__, __visibility__("default")));
char hpcm_unoptimized = 1; /* NOLINT(misc-definitions-in-headers): it is weak. */

/* For a link that hides that symbol. The program may not have the runtime at all. */
void hpcm_stop_optimizing(void) __attribute__((__weak__, __visibility__("default")));
__attribute__((__constructor__(101))) static void hpcm_run_unoptimized(void) {
  if (hpcm_stop_optimizing)
    hpcm_stop_optimizing();
}

#ifdef __cplusplus
}
#endif

#endif
