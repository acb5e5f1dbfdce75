// Info objects keep what they are given. No call takes a hint from them.
#include "comm/info.h"
#include "comm/api/entry.h"

using namespace hpcm::comm;

HandleTable<Info> hpcm::comm::infos = [] {
  HandleTable<Info> table(HandleKind::Info, HPCM_ERR_INFO, "info object");
  table.define(HPCM_INFO_ENV, new Info);
  return table;
}();

namespace {

template <class Body>
int callOnInfo(const char *function, Body body) {
  return callAtAnyStage(function, HPCM_COMM_WORLD, body);
}

std::string checkedKey(const char *key) {
  std::string text = key ? key : "";
  if (text.empty() || text.size() > HPCM_MAX_INFO_KEY)
    fail(HPCM_ERR_INFO_KEY, "a key must have from 1 to %d characters", HPCM_MAX_INFO_KEY);
  return text;
}

const std::string *find(HPCM_Info info, const char *key, int *flag) {
  const auto found = infos[info].find(checkedKey(key));
  required(flag, "flag") = found != infos[info].entries.end();
  return *flag ? &found->value : nullptr;
}

} // namespace

int HPCM_Info_create(HPCM_Info *info) {
  return callOnInfo(__func__, [&] { required(info, "info") = infos.add(new Info); });
}

int HPCM_Info_dup(HPCM_Info info, HPCM_Info *newinfo) {
  return callOnInfo(__func__,
                    [&] { required(newinfo, "newinfo") = infos.add(new Info(infos[info])); });
}

int HPCM_Info_free(HPCM_Info *info) {
  return callOnInfo(__func__, [&] { infos.remove(required(info, "info")); });
}

int HPCM_Info_set(HPCM_Info info, const char *key, const char *value) {
  return callOnInfo(__func__, [&] {
    if (!value || std::string_view(value).size() > HPCM_MAX_INFO_VAL)
      fail(HPCM_ERR_INFO_VALUE, "a value must be a string of at most %d characters",
           HPCM_MAX_INFO_VAL);
    Info &hints = infos[info];
    if (const auto found = hints.find(checkedKey(key)); found != hints.entries.end())
      found->value = value;
    else
      hints.entries.push_back({key, value});
  });
}

int HPCM_Info_delete(HPCM_Info info, const char *key) {
  return callOnInfo(__func__, [&] {
    Info &hints = infos[info];
    const auto found = hints.find(checkedKey(key));
    if (found == hints.entries.end())
      fail(HPCM_ERR_INFO_NOKEY, "there is no key '%s'", key);
    hints.entries.erase(found);
  });
}

int HPCM_Info_get(HPCM_Info info, const char *key, int valuelen, char *value, int *flag) {
  return callOnInfo(__func__, [&] {
    if (const std::string *found = find(info, key, flag))
      value[found->copy(&required(value, "value"), checkedCount(valuelen))] = '\0';
  });
}

int HPCM_Info_get_valuelen(HPCM_Info info, const char *key, int *valuelen, int *flag) {
  return callOnInfo(__func__, [&] {
    if (const std::string *found = find(info, key, flag))
      required(valuelen, "valuelen") = static_cast<int>(found->size());
  });
}

int HPCM_Info_get_nkeys(HPCM_Info info, int *nkeys) {
  return callOnInfo(
      __func__, [&] { required(nkeys, "nkeys") = static_cast<int>(infos[info].entries.size()); });
}

int HPCM_Info_get_nthkey(HPCM_Info info, int n, char *key) {
  return callOnInfo(__func__, [&] {
    const auto &entries = infos[info].entries;
    if (n < 0 || n >= std::ssize(entries))
      fail(HPCM_ERR_ARG, "there is no key %d among %zu", n, entries.size());
    int length = 0;
    giveString(entries[n].key, HPCM_MAX_INFO_KEY + 1, key, &length);
  });
}
