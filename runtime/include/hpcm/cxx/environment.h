// The C++ bindings' handles, errors and free functions. Like the rest, they are C++98.
#ifndef HPCM_CXX_ENVIRONMENT_H
#define HPCM_CXX_ENVIRONMENT_H

#include <hpcm/mpi.h>

namespace HPCM {

typedef HPCM_Aint Aint;
typedef HPCM_Offset Offset;

class Exception {
public:
  explicit Exception(int code) : code(code) {
    int length = 0;
    HPCM_Error_string(code, text, &length);
  }
  int Get_error_code() const { return code; }
  int Get_error_class() const {
    int errorClass = 0;
    HPCM_Error_class(code, &errorClass);
    return errorClass;
  }
  const char *Get_error_string() const { return text; }

private:
  int code;
  char text[HPCM_MAX_ERROR_STRING];
};

namespace detail {

// No exception may pass through C, so the handler leaves a note and `check` throws.
inline bool &mustThrow() {
  static __thread bool noted = false;
  return noted;
}
template <class Native>
void noteError(Native *, int *, ...) {
  mustThrow() = true;
}

inline void check(int code) {
  const bool noted = mustThrow();
  mustThrow() = false;
  if (noted && code != HPCM_SUCCESS)
    throw Exception(code);
}

// A class that holds nothing but its C handle, so that an array of one is an array of the other.
template <class Native>
class Handle {
public:
  operator Native() const { return handle; }

protected:
  explicit Handle(Native handle) : handle(handle) {}
  Native handle;
};

} // namespace detail

// Evaluates to what a call leaves in `out`.
#define HPCM_CXX_RETURN(Type, call)                                                                \
  Type out = Type();                                                                               \
  ::HPCM::detail::check(call);                                                                     \
  return out

class Errhandler : public detail::Handle<HPCM_Errhandler> {
public:
  Errhandler(HPCM_Errhandler handle = HPCM_ERRHANDLER_NULL)
      : detail::Handle<HPCM_Errhandler>(handle) {}
  void Free() { detail::check(HPCM_Errhandler_free(&handle)); }
};

// The type of ERRORS_THROW_EXCEPTIONS. Its C handlers cannot exist before Init, and each serves one
// kind of object.
struct ThrowingErrhandler {
  operator Errhandler() const {
    static const Errhandler shared = create(HPCM_Comm_create_errhandler);
    return shared;
  }

  template <class Native>
  static Errhandler create(int (*make)(void (*)(Native *, int *, ...), HPCM_Errhandler *)) {
    HPCM_CXX_RETURN(HPCM_Errhandler, make(detail::noteError<Native>, &out));
  }
};

inline void Init(int &argc, char **&argv) { detail::check(HPCM_Init(&argc, &argv)); }
inline void Init() { detail::check(HPCM_Init(NULL, NULL)); }
inline int Init_thread(int &argc, char **&argv, int required) {
  HPCM_CXX_RETURN(int, HPCM_Init_thread(&argc, &argv, required, &out));
}
inline int Init_thread(int required) {
  HPCM_CXX_RETURN(int, HPCM_Init_thread(NULL, NULL, required, &out));
}
inline void Finalize() { detail::check(HPCM_Finalize()); }
inline bool Is_initialized() { HPCM_CXX_RETURN(int, HPCM_Initialized(&out)); }
inline bool Is_finalized() { HPCM_CXX_RETURN(int, HPCM_Finalized(&out)); }
inline int Query_thread() { HPCM_CXX_RETURN(int, HPCM_Query_thread(&out)); }
inline bool Is_thread_main() { HPCM_CXX_RETURN(int, HPCM_Is_thread_main(&out)); }
inline double Wtime() { return HPCM_Wtime(); }
inline double Wtick() { return HPCM_Wtick(); }
inline void Get_processor_name(char *name, int &length) {
  detail::check(HPCM_Get_processor_name(name, &length));
}
inline void Get_version(int &version, int &subversion) {
  detail::check(HPCM_Get_version(&version, &subversion));
}
inline void Get_error_string(int code, char *text, int &length) {
  detail::check(HPCM_Error_string(code, text, &length));
}
inline int Get_error_class(int code) { HPCM_CXX_RETURN(int, HPCM_Error_class(code, &out)); }
inline int Add_error_class() { HPCM_CXX_RETURN(int, HPCM_Add_error_class(&out)); }
inline int Add_error_code(int errorClass) {
  HPCM_CXX_RETURN(int, HPCM_Add_error_code(errorClass, &out));
}
inline void Add_error_string(int code, const char *text) {
  detail::check(HPCM_Add_error_string(code, text));
}
inline void Pcontrol(int level, ...) { HPCM_Pcontrol(level); }
inline Aint Get_address(const void *location) {
  HPCM_CXX_RETURN(Aint, HPCM_Get_address(location, &out));
}
inline void Attach_buffer(void *buffer, int size) {
  detail::check(HPCM_Buffer_attach(buffer, size));
}
inline int Detach_buffer(void *&buffer) { HPCM_CXX_RETURN(int, HPCM_Buffer_detach(&buffer, &out)); }
inline void Compute_dims(int ranks, int dimensions, int sizes[]) {
  detail::check(HPCM_Dims_create(ranks, dimensions, sizes));
}

} // namespace HPCM

#endif
