#include "comm/api/entry.h"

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
      {HPCM_LASTUSEDCODE, HPCM_ERR_LASTCODE},
      {HPCM_APPNUM, 0}};
  const auto found = values.find(key);
  return found == values.end() ? nullptr : &found->second;
}

AttributeKey &ownKey(int key) {
  if (predefinedValue(key))
    fail(HPCM_ERR_KEYVAL, "a predefined attribute cannot be changed");
  return attributeKeys[key];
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
  return call(__func__, [&] {
    if (!attributeKeys.isPredefined(HPCM_APPNUM))
      attributeKeys.define(HPCM_APPNUM, nullptr);
    const Ref<AttributeKey> key(new AttributeKey);
    key->onCopy = copy_fn;
    key->onDelete = delete_fn;
    key->extraState = extra_state;
    required(keyval, "keyval") = key->handle = attributeKeys.add(key);
  });
}

int HPCM_Comm_free_keyval(int *keyval) {
  return call(__func__, [&] {
    // While an attribute has the key, its callbacks are given this number, and may use it.
    if (ownKey(required(keyval, "keyval")).use_count() == 1)
      attributeKeys.remove(*keyval);
    *keyval = HPCM_KEYVAL_INVALID;
  });
}

int HPCM_Comm_set_attr(HPCM_Comm comm, int keyval, void *attribute_val) {
  return call(__func__, comm,
              [&] { communicators[comm].attributes.set(comm, ownKey(keyval), attribute_val); });
}

int HPCM_Comm_get_attr(HPCM_Comm comm, int keyval, void *attribute_val, int *flag) {
  return call(__func__, comm, [&] {
    const Attributes &attributes = communicators[comm].attributes;
    void *predefined = predefinedValue(keyval);
    void *const *value = predefined ? &predefined : attributes.find(attributeKeys[keyval]);
    required(flag, "flag") = value != nullptr;
    if (value)
      required(static_cast<void **>(attribute_val), "attribute_val") = *value;
  });
}

int HPCM_Comm_delete_attr(HPCM_Comm comm, int keyval) {
  return call(__func__, comm, [&] { communicators[comm].attributes.erase(comm, ownKey(keyval)); });
}
