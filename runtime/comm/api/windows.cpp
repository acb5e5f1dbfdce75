// Creating, describing and freeing windows.
#include "comm/api/entry.h"
#include "comm/collective/collective.h"
#include "comm/derivation.h"
#include "comm/one_sided/window.h"

using namespace hpcm::comm;

namespace {

void checkShape(HPCM_Aint size, int unit) {
  if (size < 0)
    fail(HPCM_ERR_SIZE, "the size %ld is negative", size);
  if (unit < 1)
    fail(HPCM_ERR_DISP, "the displacement unit %d is not positive", unit);
}

Window &openWindow(Communicator &parent, int flavor, const void *base, HPCM_Aint size, int unit,
                   HPCM_Win *handle) {
  const Ref<Window> window(new Window(split(parent, 0, 0), flavor,
                                      {reinterpret_cast<std::uintptr_t>(base), size, unit}));
  *handle = window->comm->handle = windows.add(window);
  return *window;
}

/// Fails on every rank if `check` does on any.
template <class Check>
Communicator &checkedParent(HPCM_Comm comm, HPCM_Win *handle, Check check) {
  Communicator &parent = intracommunicator(comm);
  together(parent, [&] {
    required(handle, "win") = HPCM_WIN_NULL;
    check();
  });
  return parent;
}

Window &windowOfFlavor(HPCM_Win win, int flavor, const char *creator) {
  if (windows[win].flavor != flavor)
    fail(HPCM_ERR_RMA_FLAVOR, "the window is not from %s", creator);
  return windows[win];
}

WindowServer &dynamicServer(HPCM_Win win) {
  return windowOfFlavor(win, HPCM_WIN_FLAVOR_DYNAMIC, "HPCM_Win_create_dynamic").server;
}

} // namespace

int HPCM_Win_create(void *base, HPCM_Aint size, int disp_unit, HPCM_Info, HPCM_Comm comm,
                    HPCM_Win *win) {
  return call(__func__, comm, [&] {
    Communicator &parent = checkedParent(comm, win, [&] {
      checkShape(size, disp_unit);
      if (!base && size > 0)
        fail(HPCM_ERR_BASE, "the base is a null pointer, and the size is %ld", size);
    });
    openWindow(parent, HPCM_WIN_FLAVOR_CREATE, base, size, disp_unit, win);
  });
}

int HPCM_Win_allocate(HPCM_Aint size, int disp_unit, HPCM_Info, HPCM_Comm comm, void *baseptr,
                      HPCM_Win *win) {
  return call(__func__, comm, [&] {
    WindowMemory memory;
    Communicator &parent = checkedParent(comm, win, [&] {
      checkShape(size, disp_unit);
      memory = allocatePrivate(size);
      required(static_cast<void **>(baseptr), "baseptr") = memory.get();
    });
    openWindow(parent, HPCM_WIN_FLAVOR_ALLOCATE, memory.get(), size, disp_unit, win).memory =
        memory;
  });
}

int HPCM_Win_allocate_shared(HPCM_Aint size, int disp_unit, HPCM_Info, HPCM_Comm comm,
                             void *baseptr, HPCM_Win *win) {
  return call(__func__, comm, [&] {
    Communicator &parent = checkedParent(comm, win, [&] {
      checkShape(size, disp_unit);
      required(static_cast<void **>(baseptr), "baseptr");
      for (const int member : communicators[comm].group->members())
        if (process().hostOf[member] != process().hostOf[process().rank()])
          fail(HPCM_ERR_RMA_SHARED, "the ranks are not all on one host");
    });
    const std::vector<HPCM_Aint> sizes = gatherFromAll(Team(parent), size);
    std::size_t total = 0;
    for (const HPCM_Aint each : sizes)
      if (__builtin_add_overflow(total, each, &total))
        fail(HPCM_ERR_NO_MEM, "the window is larger than memory");
    const WindowMemory memory = allocateShared(parent, total);
    std::vector<std::byte *> bases{memory.get()};
    for (const HPCM_Aint each : sizes)
      bases.push_back(bases.back() + each);
    *static_cast<void **>(baseptr) = bases[parent.rank];
    Window &window =
        openWindow(parent, HPCM_WIN_FLAVOR_SHARED, bases[parent.rank], size, disp_unit, win);
    window.memory = memory;
    window.sharedBases = std::move(bases);
  });
}

int HPCM_Win_create_dynamic(HPCM_Info, HPCM_Comm comm, HPCM_Win *win) {
  return call(__func__, comm, [&] {
    openWindow(checkedParent(comm, win, [] {}), HPCM_WIN_FLAVOR_DYNAMIC, HPCM_BOTTOM, 0, 1, win);
  });
}

int HPCM_Win_attach(HPCM_Win win, void *base, HPCM_Aint size) {
  return call(__func__, win, [&] {
    checkShape(size, 1);
    dynamicServer(win).attach(reinterpret_cast<std::uintptr_t>(base), size);
  });
}

int HPCM_Win_detach(HPCM_Win win, const void *base) {
  return call(__func__, win,
              [&] { dynamicServer(win).detach(reinterpret_cast<std::uintptr_t>(base)); });
}

int HPCM_Win_shared_query(HPCM_Win win, int rank, HPCM_Aint *size, int *disp_unit, void *baseptr) {
  return call(__func__, win, [&] {
    const Window &window = windowOfFlavor(win, HPCM_WIN_FLAVOR_SHARED, "HPCM_Win_allocate_shared");
    if (rank == HPCM_PROC_NULL) {
      rank = 0;
      while (rank + 1 < window.comm->size() && window.regions[rank].size == 0)
        ++rank;
    }
    if (rank < 0 || rank >= window.comm->size())
      fail(HPCM_ERR_RANK, "there is no rank %d in a window of %d ranks", rank, window.comm->size());
    required(size, "size") = window.regions[rank].size;
    required(disp_unit, "disp_unit") = window.regions[rank].unit;
    required(static_cast<void **>(baseptr), "baseptr") = window.sharedBases[rank];
  });
}

int HPCM_Win_free(HPCM_Win *win) {
  return call(__func__, win ? +*win : HPCM_COMM_WORLD, [&] {
    const Ref<Window> window(&windows[required(win, "win")]);
    const Epochs &epochs = window->epochs;
    if (!epochs.locks.empty() || epochs.started || epochs.posted)
      fail(HPCM_ERR_RMA_SYNC, "the window is still locked, started or posted");
    window->comm->attributes.clear(*win);
    window->close();
    windows.remove(*win);
    window->comm->handle = HPCM_WIN_NULL;
    window->throwIfFailed();
  });
}

int HPCM_Win_get_group(HPCM_Win win, HPCM_Group *group) {
  return call(__func__, win,
              [&] { required(group, "group") = groups.add(windows[win].comm->group); });
}

int HPCM_Win_set_name(HPCM_Win win, const char *win_name) {
  return call(__func__, win, [&] { windows[win].comm->name = &required(win_name, "win_name"); });
}

int HPCM_Win_get_name(HPCM_Win win, char *win_name, int *resultlen) {
  return call(__func__, win, [&] {
    giveString(windows[win].comm->name, HPCM_MAX_OBJECT_NAME, win_name, resultlen);
  });
}

int HPCM_Win_set_info(HPCM_Win win, HPCM_Info) {
  return call(__func__, win, [&] { windows[win]; });
}

int HPCM_Win_get_info(HPCM_Win win, HPCM_Info *info_used) {
  return call(__func__, win, [&] {
    windows[win];
    HPCM_Info_create(&required(info_used, "info_used"));
  });
}
