#ifndef HPCM_OPTIMIZE_PER_THREAD_H
#define HPCM_OPTIMIZE_PER_THREAD_H

#include <pthread.h>

namespace hpcm::optimize {

/// The calling thread's one T. Unlike a `thread_local` object, that of the main thread is still
/// there when the destructors of a program's globals run.
template <class T>
class PerThread {
public:
  static T &get() { return instance ? *instance : create(); }
  /// Null until the thread's first get().
  static T *find() { return instance; }

private:
  [[gnu::cold]] static T &create() {
    static const pthread_key_t key = [] {
      pthread_key_t created{};
      pthread_key_create(&created, [](void *object) {
        instance = nullptr;
        delete static_cast<T *>(object);
      });
      return created;
    }();
    instance = new T;
    pthread_setspecific(key, instance);
    return *instance;
  }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local T *instance = nullptr;
};

} // namespace hpcm::optimize

#endif
