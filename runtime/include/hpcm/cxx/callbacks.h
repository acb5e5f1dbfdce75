// Passes C++ functions to C calls, and the members that several classes have alike.
#ifndef HPCM_CXX_CALLBACKS_H
#define HPCM_CXX_CALLBACKS_H

#include <hpcm/cxx/environment.h>

namespace HPCM {

namespace detail {

// Some C callbacks carry no data of their own, so each C++ function needs a C function to itself.
template <class Callback, int Slot>
struct Trampoline {
  typedef typename Callback::Function Function;

  static typename Callback::NativeFunction *claim(Function *function) {
    __sync_bool_compare_and_swap(&target, static_cast<Function *>(NULL), function);
    if (target == function)
      return &Callback::template call<&target>;
    return Trampoline<Callback, Slot - 1>::claim(function);
  }

  static Function *target;
};
template <class Callback, int Slot>
typename Callback::Function *Trampoline<Callback, Slot>::target = NULL;

// With none left, the C call reports its null function.
template <class Callback>
struct Trampoline<Callback, 0> {
  static typename Callback::NativeFunction *claim(typename Callback::Function *) { return NULL; }
};

template <class Class, class Native>
struct ErrorCallback {
  typedef void Function(Class &, int *, ...);
  typedef void NativeFunction(Native *, int *, ...);
  template <Function **target>
  static void call(Native *handle, int *code, ...) {
    Class object(*handle);
    (*target)(object, code);
  }
};

// The state of a C attribute key. It is never freed, since attributes outlive their key's handle.
template <class Class, class Native>
struct KeyCallbacks {
  static int onCopy(Native handle, int key, void *callbacks, void *value, void *copy, int *wanted) {
    const KeyCallbacks &own = *static_cast<KeyCallbacks *>(callbacks);
    bool flag = false;
    const int code =
        own.copy ? own.copy(Class(handle), key, own.state, value, copy, flag) : HPCM_SUCCESS;
    *wanted = flag;
    return code;
  }
  static int onDelete(Native handle, int key, void *value, void *callbacks) {
    const KeyCallbacks &own = *static_cast<KeyCallbacks *>(callbacks);
    Class object(handle);
    return own.erase ? own.erase(object, key, value, own.state) : HPCM_SUCCESS;
  }

  int (*copy)(const Class &, int, void *, void *, void *, bool &);
  int (*erase)(Class &, int, void *, void *);
  void *state;
};

} // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.

// Attributes and names. `Kind` is the word in the C functions' names.
#define HPCM_CXX_ATTRIBUTES(Class, Native, Kind)                                                   \
  typedef int Copy_attr_function(const Class &, int, void *, void *, void *, bool &);              \
  typedef int Delete_attr_function(Class &, int, void *, void *);                                  \
  static int NULL_COPY_FN(const Class &, int, void *, void *, void *, bool &wanted) {              \
    wanted = false;                                                                                \
    return HPCM_SUCCESS;                                                                           \
  }                                                                                                \
  static int DUP_FN(const Class &, int, void *, void *value, void *copy, bool &wanted) {           \
    *static_cast<void **>(copy) = value;                                                           \
    wanted = true;                                                                                 \
    return HPCM_SUCCESS;                                                                           \
  }                                                                                                \
  static int NULL_DELETE_FN(Class &, int, void *, void *) { return HPCM_SUCCESS; }                 \
  static int Create_keyval(Copy_attr_function *copy, Delete_attr_function *erase, void *state) {   \
    typedef detail::KeyCallbacks<Class, Native> Callbacks;                                         \
    const Callbacks callbacks = {copy, erase, state};                                              \
    HPCM_CXX_RETURN(int, HPCM_##Kind##_create_keyval(Callbacks::onCopy, Callbacks::onDelete, &out, \
                                                     new Callbacks(callbacks)));                   \
  }                                                                                                \
  static void Free_keyval(int &key) { detail::check(HPCM_##Kind##_free_keyval(&key)); }            \
  void Set_attr(int key, const void *value) const {                                                \
    detail::check(HPCM_##Kind##_set_attr(handle, key, const_cast<void *>(value)));                 \
  }                                                                                                \
  bool Get_attr(int key, void *value) const {                                                      \
    HPCM_CXX_RETURN(int, HPCM_##Kind##_get_attr(handle, key, value, &out));                        \
  }                                                                                                \
  void Delete_attr(int key) const { detail::check(HPCM_##Kind##_delete_attr(handle, key)); }       \
  void Set_name(const char *name) const { detail::check(HPCM_##Kind##_set_name(handle, name)); }   \
  void Get_name(char *name, int &length) const {                                                   \
    detail::check(HPCM_##Kind##_get_name(handle, name, &length));                                  \
  }

#define HPCM_CXX_ERRHANDLERS(Class, Native)                                                        \
  typedef void Errhandler_function(Class &, int *, ...);                                           \
  typedef Errhandler_function Errhandler_fn;                                                       \
  static Errhandler Create_errhandler(Errhandler_function *function) {                             \
    typedef detail::Trampoline<detail::ErrorCallback<Class, Native>, 8> Slots;                     \
    HPCM_CXX_RETURN(HPCM_Errhandler,                                                               \
                    HPCM_##Class##_create_errhandler(Slots::claim(function), &out));               \
  }                                                                                                \
  void Set_errhandler(const Errhandler &handler) const {                                           \
    detail::check(HPCM_##Class##_set_errhandler(handle, handler));                                 \
  }                                                                                                \
  void Set_errhandler(ThrowingErrhandler) const {                                                  \
    static const Errhandler shared = ThrowingErrhandler::create(HPCM_##Class##_create_errhandler); \
    Set_errhandler(shared);                                                                        \
  }                                                                                                \
  Errhandler Get_errhandler() const {                                                              \
    HPCM_CXX_RETURN(HPCM_Errhandler, HPCM_##Class##_get_errhandler(handle, &out));                 \
  }                                                                                                \
  void Call_errhandler(int code) const {                                                           \
    HPCM_##Class##_call_errhandler(handle, code);                                                  \
    detail::check(code);                                                                           \
  }

// NOLINTEND(bugprone-macro-parentheses)

} // namespace HPCM

#endif
