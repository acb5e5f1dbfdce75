// Values that a program caches on a handle.
#ifndef HPCM_COMM_ATTRIBUTE_H
#define HPCM_COMM_ATTRIBUTE_H

#include "comm/handle_table.h"

namespace hpcm::comm {

struct AttributeKey : Counted<AttributeKey> {
  HPCM_Comm_copy_attr_function *onCopy = nullptr;
  HPCM_Comm_delete_attr_function *onDelete = nullptr;
  HandleKind kind = HandleKind::Communicator;
  void *extraState = nullptr;
  int handle = HPCM_KEYVAL_INVALID;
};

extern HandleTable<AttributeKey> attributeKeys;

/// `owner` is the handle that the keys' callbacks are given. A callback that fails throws.
class Attributes {
public:
  /// Null if the key has no value here.
  void *const *find(const AttributeKey &key) const;
  void set(int owner, AttributeKey &key, void *value);
  void erase(int owner, const AttributeKey &key);
  /// Erases the newest first.
  void clear(int owner);
  Attributes duplicate(int owner) const;
  /// Differs whenever the keys or their values do. Empty if there are none.
  std::string fingerprint() const;

private:
  struct Entry {
    Ref<AttributeKey> key;
    void *value;
  };
  std::vector<Entry> entries;
};

} // namespace hpcm::comm

#endif
