/* How hpcm/system/deferred.h hands a call to libhpcm_mpi, which knows none of that MPI's types. */
#ifndef HPCM_SYSTEM_DEFERRAL_H
#define HPCM_SYSTEM_DEFERRAL_H

#include <hpcm/call_site.h>
#include <stddef.h>

HPCM_BEGIN_C

/* `count` elements, `extent` apart. Each has `length` bytes from the offset `first`. */
struct hpcm_elements {
  const void *start;
  size_t count;
  ptrdiff_t extent, first, length;
};

struct hpcm_deferral {
  const char *function;
  struct hpcm_elements reads, writes, statuses;
  /* Whether the handles that it needs are sure to last until the end of a first half. */
  int can_start_later;
  /* These get a copy of the call's state, and where its memory is now. Each returns an MPI code. */
  int (*start)(void *state, const void *source, void *target);
  int (*finish)(void *state, void *statuses);
  /* Must not return. */
  void (*fail)(const char *function, int code);
};

/* Returns room for `bytes` of state, which the caller fills before hpcm_defer. Null, after
 * finishing all deferred calls, if there is no memory. */
HPCM_EXPORT void *hpcm_prepare_deferral(const struct hpcm_deferral *call, size_t bytes);
HPCM_EXPORT void hpcm_defer(void *state);
/* For a call that blocks: finishes those that clash with it, and starts the rest. */
HPCM_EXPORT void hpcm_make_way(const struct hpcm_elements *reads,
                               const struct hpcm_elements *writes);
HPCM_EXPORT void hpcm_finish_deferred(void);
/* Whether the thread is between HPCM_Defer_begin and HPCM_Defer_end, and also has a call pending.
 */
HPCM_EXPORT int hpcm_may_defer(void);
HPCM_EXPORT int hpcm_may_clash(void);
HPCM_EXPORT int hpcm_has_persistent_requests(void);
HPCM_EXPORT void hpcm_report_late_failure(const char *function, const char *text);

HPCM_END_C

#endif
