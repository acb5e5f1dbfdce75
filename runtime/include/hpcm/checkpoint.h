/* Checkpoints: the hook for state that only the program can save, and what the code that
   `hpc-migrate --checkpoint` writes is made of. See docs/checkpoints.md. */
#ifndef HPCM_CHECKPOINT_H
#define HPCM_CHECKPOINT_H
#pragma GCC system_header

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds state to each checkpoint. Call it in the set-up. `save` runs at the top of an iteration.
   `restore` runs once the program's variables are back, and must read all that `save` wrote.
   Neither may communicate. Both get `context`, and return 0 if they succeed. `name` is copied; a
   second call with it replaces the first. */
void hpcm_checkpoint_hook(const char *name, int (*save)(void *context),
                          int (*restore)(void *context), void *context);
/* Within `save`, and within `restore`. They return 0 if they succeed. */
int hpcm_checkpoint_write(const void *data, size_t size);
int hpcm_checkpoint_read(void *data, size_t size);

/* The rest is for migrated code. A `root` is the number of a variable in the plan. */

/* `lines` ends with a null pointer, and stays. */
void hpcm_checkpoint_plan(const char *const *lines);
/* The variables that follow are those of a call that leads to the loop. */
void hpcm_checkpoint_call(int site);
void hpcm_checkpoint_enter(void);
/* Whether the variables must be shown, perhaps for the second time in this iteration. */
int hpcm_checkpoint_next(void);
/* Otherwise the code that shows them takes registers from the loop's own. */
#define hpcm_checkpoint_next() __builtin_expect(hpcm_checkpoint_next(), 0)
void hpcm_checkpoint_leave(void);
void hpcm_checkpoint_object(int root, int thread, void *object, size_t size);
/* Takes a copy, or returns 1 and gives back the restored value. */
int hpcm_checkpoint_value(int root, int thread, void *value, size_t size);

struct hpcm_static {
  int root;
  void *object;
  size_t size;
  /* For one that a restart makes without its constructor. It may be null. */
  void (*destroy)(void *);
};
void hpcm_checkpoint_statics(const struct hpcm_static *first, const struct hpcm_static *last);

#if defined(_OPENMP) && __has_include(<omp.h>)
#include <omp.h>
#define HPCM_THREAD omp_get_thread_num()
/* For a loop that all threads of a team run. */
static __inline__ int hpcm_checkpoint_next_in_team(void) {
  static int shows;
#pragma omp barrier
#pragma omp master
  shows = hpcm_checkpoint_next();
#pragma omp barrier
  return __builtin_expect(shows, 0);
}
#else
#define HPCM_THREAD 0
#define hpcm_checkpoint_next_in_team hpcm_checkpoint_next
#endif

#ifdef __cplusplus
}
#define HPCM_ADDRESS(variable) ((void *)__builtin_addressof(variable))
#else
#define HPCM_ADDRESS(variable) ((void *)&(variable))
#endif

/* A copy leaves the variable in its register. */
#define HPCM_KEEP_VALUE(root, variable)                                                            \
  do {                                                                                             \
    __typeof__(variable) hpcm_copy = (variable);                                                   \
    if (hpcm_checkpoint_value(root, HPCM_THREAD, (void *)&hpcm_copy, sizeof hpcm_copy))            \
      (variable) = hpcm_copy;                                                                      \
  } while (0)
/* For one that the loop cannot change. */
#define HPCM_CHECK_VALUE(root, variable)                                                           \
  do {                                                                                             \
    __typeof__(variable) hpcm_copy = (variable);                                                   \
    hpcm_checkpoint_value(root, HPCM_THREAD, (void *)&hpcm_copy, sizeof hpcm_copy);                \
  } while (0)
#define HPCM_KEEP(root, variable)                                                                  \
  hpcm_checkpoint_object(root, HPCM_THREAD, HPCM_ADDRESS(variable), sizeof(variable))

/* A static variable is known from the start, even if its function has not run. */
#if defined(__cplusplus) && __cplusplus >= 201103L
namespace hpcm_checkpoint {
template <class Object>
void destroy(Object &object) {
  object.~Object();
}
template <class Object, size_t count>
void destroy(Object (&objects)[count]) {
  for (size_t index = count; index-- > 0;)
    hpcm_checkpoint::destroy(objects[index]);
}
template <class Variable>
struct Registrar {
  static const bool isDone;
};
template <class Variable>
const bool Registrar<Variable>::isDone = Variable::keep();

namespace {
struct ThisFile;
}
/* An explicit instantiation may name a private member. */
template <class File, int root, class Pointer, Pointer object>
struct Member {
  static const bool isDone;
  static bool keep() {
    const hpcm_static entry = {root, (void *)object, sizeof *object, 0};
    hpcm_checkpoint_statics(&entry, &entry + 1);
    return true;
  }
};
template <class File, int root, class Pointer, Pointer object>
const bool Member<File, root, Pointer, object>::isDone = keep();
} // namespace hpcm_checkpoint

#define HPCM_KEEP_STATIC(root, variable)                                                           \
  do {                                                                                             \
    struct HpcmStatic {                                                                            \
      static void end(void *) { hpcm_checkpoint::destroy(variable); }                              \
      static bool keep() {                                                                         \
        const hpcm_static entry = {root, HPCM_ADDRESS(variable), sizeof(variable), end};           \
        hpcm_checkpoint_statics(&entry, &entry + 1);                                               \
        return true;                                                                               \
      }                                                                                            \
    };                                                                                             \
    (void)&hpcm_checkpoint::Registrar<HpcmStatic>::isDone;                                         \
  } while (0)
#define HPCM_KEEP_INLINE_STATIC HPCM_KEEP_STATIC
#define HPCM_KEEP_MEMBER(root, ...)                                                                \
  template struct hpcm_checkpoint::Member<hpcm_checkpoint::ThisFile, root, decltype(&__VA_ARGS__), \
                                          &__VA_ARGS__>
#else
#define HPCM_KEEP_STATIC HPCM_KEEP_GLOBAL
#define HPCM_KEEP_MEMBER HPCM_KEEP_GLOBAL
/* In a template, GCC would silently leave the entry out of its section. */
#define HPCM_KEEP_INLINE_STATIC(root, variable)                                                    \
  _Pragma("GCC error \"checkpoints can save this variable only with -std=c++11 or later\"")
#endif

#if __has_attribute(retain)
#define HPCM_IN_SECTION __attribute__((used, retain, aligned(8), section("hpcm_statics")))
#else
#define HPCM_IN_SECTION __attribute__((used, aligned(8), section("hpcm_statics")))
#endif

#ifdef __HIP_DEVICE_COMPILE__
#define HPCM_KEEP_GLOBAL(root, variable) struct hpcm_static
#else
#define HPCM_KEEP_GLOBAL(root, variable)                                                           \
  static struct hpcm_static hpcm_static_##root HPCM_IN_SECTION = {root, HPCM_ADDRESS(variable),    \
                                                                  sizeof(variable), 0}
/* With this entry the section is never empty, unless the linker has dropped it. */
static struct hpcm_static hpcm_static_none HPCM_IN_SECTION = {-1, 0, 0, 0};
#endif

extern struct hpcm_static hpcm_first_static[] __asm__("__start_hpcm_statics")
    __attribute__((weak, visibility("hidden")));
extern struct hpcm_static hpcm_last_static[] __asm__("__stop_hpcm_statics")
    __attribute__((weak, visibility("hidden")));
__attribute__((constructor)) static void hpcm_keep_statics(void) {
  hpcm_checkpoint_statics(hpcm_first_static, hpcm_last_static);
}

#define HPCM_PLAN(lines)                                                                           \
  __attribute__((constructor)) static void hpcm_announce_plan(void) {                              \
    hpcm_checkpoint_plan(lines);                                                                   \
  }                                                                                                \
  struct hpcm_static

#endif
