/* What `hpc-migrate --optimize` writes into a program; docs/optimizing.md explains it.
 *
 * All of it is advice. While HPCM_Optimizing() is 0, the program makes the calls that it made
 * before it was optimized, in the same order, and each of them blocks. All state is the calling
 * thread's. It needs neither hpcm/mpi.h nor hpcm/cuda.h. */
#ifndef HPCM_OPTIMIZE_H
#define HPCM_OPTIMIZE_H

#include <hpcm/call_site.h>
#include <stddef.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wvariadic-macros"
/* g++ before 13 ignores that in its preprocessor. */
#if defined(__cplusplus) && __cplusplus < 201103L
#pragma GCC system_header
#endif

HPCM_BEGIN_C

/* 0 under HPCM_OPTIMIZE=0, and in a program with a file that includes hpcm/unoptimized.h. It never
 * changes once the program's own code runs. */
HPCM_EXPORT int HPCM_Optimizing(void);
/* Whether calls are deferred, moved and run in halves. It is 0 if the program is not optimizing,
 * and from HPCM_Init on if the job's messages are too quick to gain from that. */
extern HPCM_EXPORT int hpcm_overlapping;

/* Deferred calls.
 *
 * Between these two, a call such as HPCM_Sendrecv_deferred may return before it is done. Its
 * buffers and status are then the runtime's until HPCM_Complete, except that a reduction has read
 * its input when it returns, and a wait has cleared its requests. Such calls start in the program's
 * order. One whose buffers clash with those of an earlier one first waits for it, unless that is a
 * wait. A failure that shows after the call has returned ends the job. Pairs nest. Outside all of
 * them, a `_deferred` call is the plain one. */
HPCM_EXPORT void HPCM_Defer_begin(void);
/* The outermost sends the reductions that were held back to share a message. */
HPCM_EXPORT void HPCM_Defer_end(void);
/* Waits for all deferred calls, and fills their statuses in order. It does nothing between
 * HPCM_Defer_begin and HPCM_Defer_end, where the caller of this code does the waiting. */
HPCM_EXPORT void HPCM_Complete(void);
HPCM_EXPORT int hpcm_deferring(void);

/* Calls in two halves.
 *
 * A function with a pause can run up to it under HPCM_START, and on from it under HPCM_FINISH. The
 * second halves come in the order of the first ones, after HPCM_Complete, and from the function
 * that started them. What that function calls in between may have halves of its own, but must not
 * enter it again. */
HPCM_EXPORT int HPCM_Starting(void);
HPCM_EXPORT int HPCM_Finishing(void);
/* True in the first half, which must then return. */
HPCM_EXPORT int HPCM_Pause(void);
/* The same, in a function whose halves each call the same half of another one. */
HPCM_EXPORT int HPCM_Pause_outer(void);
HPCM_EXPORT void hpcm_first_half(const char *file, const char *function);
HPCM_EXPORT void hpcm_second_half(const char *file, const char *function);
HPCM_EXPORT void hpcm_keep(const char *key, void *variable, size_t bytes);
/* The number of first halves that this thread is in, or -1 in a second half. */
extern HPCM_EXPORT __thread int hpcm_half __attribute__((tls_model("initial-exec")));

/* Staged messages.
 *
 * Drops what the device holds for this host memory, which is a new buffer's from now on. */
HPCM_EXPORT void HPCM_Unstage_anew(const void *host, size_t bytes);
/* Objects from earlier releases pass 0 and 1. */
enum { hpcm_stays_staged, hpcm_takes_source = 2, hpcm_takes_stand_in };
HPCM_EXPORT void *hpcm_unstaged(const void *host, const void *device, int way);

/* Between these two, a `_hoisted` copy that repeats the last one from its line to its destination
 * only does that copy's waiting. Pairs nest, and each has its own memory. */
HPCM_EXPORT void HPCM_Hoist_begin(void);
HPCM_EXPORT void HPCM_Hoist_end(void);
HPCM_INLINE void hpcm_leave_hoisting(const int *unused) {
  (void)unused;
  HPCM_Hoist_end();
}

HPCM_END_C

/* A status that the function never reads, and that need not outlive it. */
#define HPCM_UNREAD(status) (hpcm_deferring() ? HPCM_STATUS_IGNORE : (status))

#define HPCM_Overlapping() (hpcm_overlapping != 0)
/* So that a program that defers nothing makes no further calls. */
#define HPCM_IF_OVERLAPPING(call) (hpcm_overlapping ? (call) : (void)0)
#define HPCM_Defer_begin() HPCM_IF_OVERLAPPING(HPCM_Defer_begin())
#define HPCM_Defer_end() HPCM_IF_OVERLAPPING(HPCM_Defer_end())
#define HPCM_Complete() HPCM_IF_OVERLAPPING(HPCM_Complete())

#define HPCM_START(...)                                                                            \
  (HPCM_IF_OVERLAPPING(hpcm_first_half(__FILE__, __extension__ __PRETTY_FUNCTION__)), __VA_ARGS__)
#define HPCM_FINISH(...)                                                                           \
  (HPCM_IF_OVERLAPPING(hpcm_second_half(__FILE__, __extension__ __PRETTY_FUNCTION__)), __VA_ARGS__)
/* Carries a local variable over the pause, with what deferred calls still read or write in it. */
#define HPCM_KEEP(variable)                                                                        \
  (hpcm_half ? hpcm_keep(HPCM_SITE " " #variable, &(variable), sizeof(variable)) : (void)0)

/* So that a plain call of a function with a pause costs no further calls. */
#define HPCM_Starting() (hpcm_half > 0)
#define HPCM_Finishing() (hpcm_half < 0)
#define HPCM_Pause() (hpcm_half && HPCM_Pause())
#define HPCM_Pause_outer() (hpcm_half > 0 && HPCM_Pause_outer())

/* The host buffer of a copy from `device`, and of the send after it. Where messages take device
 * memory this is `device`, and hpcmMemcpy_unstaged then only waits for the default stream. */
#define HPCM_UNSTAGED_SOURCE(host, device) hpcm_unstaged((host), (device), hpcm_takes_source)
/* A host buffer whose bytes the runtime may keep in device memory. The result, with any offset, is
 * only for an `_unstaged` copy, or for a send or receive that is not persistent. From then on,
 * nothing else may read or write that memory. */
#ifdef __cplusplus
extern "C++" template <class Element>
inline Element *hpcm_unstaged_as(Element *host) {
  const void *const address = const_cast<const void *>(static_cast<const volatile void *>(host));
  return static_cast<Element *>(hpcm_unstaged(address, address, hpcm_takes_stand_in));
}
#define HPCM_UNSTAGED(...) hpcm_unstaged_as(__VA_ARGS__)
#else
#define HPCM_UNSTAGED(...)                                                                         \
  ((__typeof__((void)0, __VA_ARGS__))hpcm_unstaged((__VA_ARGS__), NULL, hpcm_takes_stand_in))
#endif
/* These follow the declaration of such a buffer, if it is given values. */
#define HPCM_NEW_ARRAY(array) HPCM_Unstage_anew(&(array), sizeof(array))
#define HPCM_NEW_VECTOR(vector)                                                                    \
  HPCM_Unstage_anew((vector).data(), (vector).size() * sizeof(vector)[0])
#define HPCM_NEW_STATIC_VECTOR(vector)                                                             \
  static const int hpcm_new_##vector __attribute__((__unused__)) = (HPCM_NEW_VECTOR(vector), 0)
/* In trees from earlier releases, whose proofs left out short messages. Those stay staged. */
#define HPCM_UNSTAGED_SEND(host, device) hpcm_unstaged((host), (device), hpcm_stays_staged)
#define HPCM_UNSTAGED_RECV(host, device) hpcm_unstaged((host), (device), hpcm_stays_staged)

/* HPCM_Hoist_begin now, and HPCM_Hoist_end however the block is left. */
#define HPCM_HOIST_IN_BLOCK HPCM_HOIST_AT_LINE(__LINE__)
#define HPCM_HOIST_AT_LINE(line) HPCM_HOIST_AT_LINE_(line)
#define HPCM_HOIST_AT_LINE_(line)                                                                  \
  const int hpcm_hoisting_##line __attribute__((__cleanup__(hpcm_leave_hoisting), __unused__)) =   \
      (HPCM_Hoist_begin(), 0)

#pragma GCC diagnostic pop

#endif
