#include "comm/api/entry.h"
#include "comm/one_sided/window.h"

#include <climits>
#include <map>

using namespace hpcm::comm;

namespace {

/// Null if `key` is not a predefined one.
int *predefinedValue(int key) {
  static std::map<int, int> values{
      {HPCM_TAG_UB, INT_MAX},
      {HPCM_HOST, HPCM_PROC_NULL},
      {HPCM_IO, HPCM_ANY_SOURCE},
      {HPCM_WTIME_IS_GLOBAL, process().job.place.localSize == process().job.place.size},
      {HPCM_UNIVERSE_SIZE, process().job.place.size},
      {HPCM_APPNUM, 0}};
  if (key == HPCM_LASTUSEDCODE)
    return &lastUsedErrorCode();
  const auto found = values.find(key);
  return found == values.end() ? nullptr : &found->second;
}

/// Nothing if `key` is not a predefined one of windows.
std::optional<void *> predefinedValue(Window &window, int key) {
  static int model = HPCM_WIN_UNIFIED;
  Window::Region &own = window.regions[window.comm->rank];
  switch (key) {
  case HPCM_WIN_BASE:
    return reinterpret_cast<void *>(own.base);
  case HPCM_WIN_SIZE:
    return &own.size;
  case HPCM_WIN_DISP_UNIT:
    return &own.unit;
  case HPCM_WIN_CREATE_FLAVOR:
    return &window.flavor;
  case HPCM_WIN_MODEL:
    return &model;
  default:
    return std::nullopt;
  }
}

constexpr int lastPredefinedKey = HPCM_WIN_MODEL;

AttributeKey &ownKey(HandleKind kind, int handle) {
  if (handle >= HPCM_TAG_UB && handle <= lastPredefinedKey)
    fail(HPCM_ERR_KEYVAL, "this predefined attribute key is not allowed here");
  AttributeKey &key = attributeKeys[handle];
  if (key.kind != kind)
    fail(HPCM_ERR_KEYVAL, "the attribute key was created for another kind of object");
  return key;
}

int createKey(const char *function, HandleKind kind, HPCM_Comm_copy_attr_function *onCopy,
              HPCM_Comm_delete_attr_function *onDelete, int *handle, void *extraState) {
  return call(function, [&] {
    if (!attributeKeys.isPredefined(lastPredefinedKey))
      attributeKeys.define(lastPredefinedKey, nullptr);
    const Ref<AttributeKey> key(new AttributeKey);
    key->kind = kind;
    key->onCopy = onCopy;
    key->onDelete = onDelete;
    key->extraState = extraState;
    required(handle, "keyval") = key->handle = attributeKeys.add(key);
  });
}

int freeKey(const char *function, HandleKind kind, int *handle) {
  return call(function, [&] {
    // While an attribute has the key, its callbacks are given this number, and may use it.
    if (ownKey(kind, required(handle, "keyval")).use_count() == 1)
      attributeKeys.remove(*handle);
    *handle = HPCM_KEYVAL_INVALID;
  });
}

void give(void *const *value, void *out, int *flag) {
  required(flag, "flag") = value != nullptr;
  if (value)
    required(static_cast<void **>(out), "attribute_val") = *value;
}

} // namespace

int hpcm_copy_attribute(HPCM_Comm, int, void *, void *value, void *copy, int *flag) {
  *static_cast<void **>(copy) = value;
  *flag = 1;
  return HPCM_SUCCESS;
}

int HPCM_Comm_create_keyval(HPCM_Comm_copy_attr_function *copy_fn,
                            HPCM_Comm_delete_attr_function *delete_fn, int *keyval,
                            void *extra_state) {
  return createKey(__func__, HandleKind::Communicator, copy_fn, delete_fn, keyval, extra_state);
}

int HPCM_Comm_free_keyval(int *keyval) {
  return freeKey(__func__, HandleKind::Communicator, keyval);
}

int HPCM_Comm_set_attr(HPCM_Comm comm, int keyval, void *attribute_val) {
  return call(__func__, comm, [&] {
    communicators[comm].attributes.set(comm, ownKey(HandleKind::Communicator, keyval),
                                       attribute_val);
  });
}

int HPCM_Comm_get_attr(HPCM_Comm comm, int keyval, void *attribute_val, int *flag) {
  return call(__func__, comm, [&] {
    const Attributes &attributes = communicators[comm].attributes;
    void *predefined = predefinedValue(keyval);
    give(predefined ? &predefined : attributes.find(ownKey(HandleKind::Communicator, keyval)),
         attribute_val, flag);
  });
}

int HPCM_Comm_delete_attr(HPCM_Comm comm, int keyval) {
  return call(__func__, comm, [&] {
    communicators[comm].attributes.erase(comm, ownKey(HandleKind::Communicator, keyval));
  });
}

int HPCM_Win_create_keyval(HPCM_Win_copy_attr_function *copy_fn,
                           HPCM_Win_delete_attr_function *delete_fn, int *keyval,
                           void *extra_state) {
  return createKey(__func__, HandleKind::Window, copy_fn, delete_fn, keyval, extra_state);
}

int HPCM_Win_free_keyval(int *keyval) { return freeKey(__func__, HandleKind::Window, keyval); }

int HPCM_Win_set_attr(HPCM_Win win, int keyval, void *attribute_val) {
  return call(__func__, win, [&] {
    windows[win].comm->attributes.set(win, ownKey(HandleKind::Window, keyval), attribute_val);
  });
}

int HPCM_Win_get_attr(HPCM_Win win, int keyval, void *attribute_val, int *flag) {
  return call(__func__, win, [&] {
    const Attributes &attributes = windows[win].comm->attributes;
    const std::optional<void *> predefined = predefinedValue(windows[win], keyval);
    give(predefined ? &*predefined : attributes.find(ownKey(HandleKind::Window, keyval)),
         attribute_val, flag);
  });
}

int HPCM_Win_delete_attr(HPCM_Win win, int keyval) {
  return call(__func__, win, [&] {
    windows[win].comm->attributes.erase(win, ownKey(HandleKind::Window, keyval));
  });
}

int HPCM_Type_create_keyval(HPCM_Type_copy_attr_function *copy_fn,
                            HPCM_Type_delete_attr_function *delete_fn, int *keyval,
                            void *extra_state) {
  return createKey(__func__, HandleKind::Datatype, copy_fn, delete_fn, keyval, extra_state);
}

int HPCM_Type_free_keyval(int *keyval) { return freeKey(__func__, HandleKind::Datatype, keyval); }

int HPCM_Type_set_attr(HPCM_Datatype datatype, int keyval, void *attribute_val) {
  return call(__func__, [&] {
    datatypes[datatype].attributes.set(datatype, ownKey(HandleKind::Datatype, keyval),
                                       attribute_val);
  });
}

int HPCM_Type_get_attr(HPCM_Datatype datatype, int keyval, void *attribute_val, int *flag) {
  return call(__func__, [&] {
    const Attributes &attributes = datatypes[datatype].attributes;
    give(attributes.find(ownKey(HandleKind::Datatype, keyval)), attribute_val, flag);
  });
}

int HPCM_Type_delete_attr(HPCM_Datatype datatype, int keyval) {
  return call(__func__, [&] {
    datatypes[datatype].attributes.erase(datatype, ownKey(HandleKind::Datatype, keyval));
  });
}
