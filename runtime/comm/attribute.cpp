#include "comm/attribute.h"

namespace hpcm::comm {

HandleTable<AttributeKey> attributeKeys(HandleKind::Key, HPCM_ERR_KEYVAL, "attribute key");

namespace {

void requireSuccess(int result, const char *callback) {
  if (result != HPCM_SUCCESS)
    fail(describeErrorClass(result) ? result : HPCM_ERR_OTHER,
         "an attribute's %s function returned %d", callback, result);
}

} // namespace

void *const *Attributes::find(const AttributeKey &key) const {
  for (const Entry &entry : entries)
    if (entry.key == &key)
      return &entry.value;
  return nullptr;
}

void Attributes::set(int owner, AttributeKey &key, void *value) {
  erase(owner, key);
  entries.push_back({&key, value});
}

void Attributes::erase(int owner, const AttributeKey &key) {
  void *const *value = find(key);
  if (!value)
    return;
  // The callback may free the key, or change other attributes.
  const Ref<const AttributeKey> kept(&key);
  if (key.onDelete)
    requireSuccess(key.onDelete(owner, key.handle, *value, key.extraState), "delete");
  std::erase_if(entries, [&](const Entry &entry) { return entry.key == kept; });
}

void Attributes::clear(int owner) {
  while (!entries.empty())
    erase(owner, *entries.back().key);
}

Attributes Attributes::duplicate(int owner) const {
  Attributes copies;
  for (const auto &[key, value] : std::vector(entries)) {
    void *copy = nullptr;
    int wanted = 0;
    if (key->onCopy)
      requireSuccess(key->onCopy(owner, key->handle, key->extraState, value,
                                 static_cast<void *>(&copy), &wanted),
                     "copy");
    if (wanted)
      copies.entries.push_back({key, copy});
  }
  return copies;
}

std::string Attributes::fingerprint() const {
  std::string text;
  for (const auto &[key, value] : entries)
    text += std::to_string(key->handle) + "=" +
            std::to_string(reinterpret_cast<std::uintptr_t>(value)) + " ";
  return text;
}

} // namespace hpcm::comm
