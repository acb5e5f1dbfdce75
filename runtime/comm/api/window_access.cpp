// Put, get and the atomic operations.
#include "comm/api/envelope.h"
#include "comm/one_sided/window.h"
#include "comm/reduction.h"

#include <algorithm>
#include <array>

using namespace hpcm::comm;

namespace {

struct Local {
  Buffer checked() const { return Buffer::fromArguments(start, count, type); }

  const void *start;
  int count;
  HPCM_Datatype type;
};

struct Remote {
  int rank;
  HPCM_Aint displacement;
  int count;
  HPCM_Datatype type;
};

void checkFits(const Buffer &data, const Buffer &place) {
  if (data.size() > place.size())
    fail(HPCM_ERR_TRUNCATE, "the data has %zu bytes, and its place holds %zu", data.size(),
         place.size());
}

void checkEpoch(const Epochs &epochs, int rank, bool needsLock) {
  if (epochs.locks.contains(rank))
    return;
  if (needsLock)
    fail(HPCM_ERR_RMA_SYNC, "an operation with a request needs a lock on its target, rank %d",
         rank);
  if (!epochs.fenced && !(epochs.started && std::ranges::binary_search(*epochs.started, rank)))
    fail(HPCM_ERR_RMA_SYNC, "no fence, start or lock has opened access to rank %d", rank);
}

/// `describe(Access &)` fills in all but the target.
template <class Describe>
int perform(const char *function, HPCM_Win win, Remote remote, Describe describe,
            std::optional<HPCM_Request *> handle = std::nullopt) {
  return call(function, win, [&] {
    Window &window = windows[win];
    if (handle)
      required(*handle, "request");
    Ref<Request> request;
    if (remote.rank < 0 || remote.rank >= window.comm->size()) {
      specialRank(*window.comm, remote.rank, Direction::Send);
    } else {
      const Buffer checked = Buffer::fromArguments(&window, remote.count, remote.type);
      const Datatype &type = checked.type();
      Access access{};
      access.rank = remote.rank;
      access.target = window.locate(remote.rank, remote.displacement, remote.count, type);
      describe(access);
      checkEpoch(window.epochs, remote.rank, handle.has_value());
      if (access.target.size() != 0)
        request = window.start(access);
    }
    if (handle && !request) {
      request = new Request(*window.comm);
      request->startPlain().finish();
    }
    if (handle)
      **handle = requests.add(request);
  });
}

auto putting(Local origin) {
  return [=](Access &access) {
    access.action = Action::Put;
    access.data = origin.checked();
    checkFits(access.data, access.target);
  };
}

auto getting(Local origin) {
  return [=](Access &access) {
    access.action = Action::Get;
    access.result = origin.checked();
    checkFits(access.target, *access.result);
  };
}

void checkSameBasis(const Buffer &buffer, const Buffer &target) {
  if (buffer.size() != 0 &&
      (buffer.type().basis != target.type().basis || target.type().basis == HPCM_DATATYPE_NULL))
    fail(HPCM_ERR_TYPE,
         "the datatypes of an accumulation must all be built from one predefined type");
}

auto accumulating(Local origin, std::optional<Local> result, HPCM_Op op) {
  return [=](Access &access) {
    if (ops[op].function || (op == HPCM_NO_OP && !result))
      fail(HPCM_ERR_OP, "an accumulation takes a predefined reduction or HPCM_REPLACE, or "
                        "HPCM_NO_OP if it fetches");
    access.action = Action::Accumulate;
    access.op = op;
    if (op != HPCM_NO_OP)
      access.data = origin.checked();
    checkFits(access.data, access.target);
    if (result) {
      access.result = result->checked();
      checkFits(access.target, *access.result);
    }
    if (access.target.size() == 0)
      return;
    checkSameBasis(access.data, access.target);
    if (result)
      checkSameBasis(*access.result, access.target);
    if (access.data.size() != 0 && op != HPCM_REPLACE) {
      [[maybe_unused]] const Reduction applicable(op, access.target.type().basis);
    }
  };
}

} // namespace

int HPCM_Put(const void *origin_addr, int origin_count, HPCM_Datatype origin_datatype,
             int target_rank, HPCM_Aint target_disp, int target_count,
             HPCM_Datatype target_datatype, HPCM_Win win) {
  return perform(__func__, win, {target_rank, target_disp, target_count, target_datatype},
                 putting({origin_addr, origin_count, origin_datatype}));
}

int HPCM_Rput(const void *origin_addr, int origin_count, HPCM_Datatype origin_datatype,
              int target_rank, HPCM_Aint target_disp, int target_count,
              HPCM_Datatype target_datatype, HPCM_Win win, HPCM_Request *request) {
  return perform(__func__, win, {target_rank, target_disp, target_count, target_datatype},
                 putting({origin_addr, origin_count, origin_datatype}), request);
}

int HPCM_Get(void *origin_addr, int origin_count, HPCM_Datatype origin_datatype, int target_rank,
             HPCM_Aint target_disp, int target_count, HPCM_Datatype target_datatype, HPCM_Win win) {
  return perform(__func__, win, {target_rank, target_disp, target_count, target_datatype},
                 getting({origin_addr, origin_count, origin_datatype}));
}

int HPCM_Rget(void *origin_addr, int origin_count, HPCM_Datatype origin_datatype, int target_rank,
              HPCM_Aint target_disp, int target_count, HPCM_Datatype target_datatype, HPCM_Win win,
              HPCM_Request *request) {
  return perform(__func__, win, {target_rank, target_disp, target_count, target_datatype},
                 getting({origin_addr, origin_count, origin_datatype}), request);
}

int HPCM_Accumulate(const void *origin_addr, int origin_count, HPCM_Datatype origin_datatype,
                    int target_rank, HPCM_Aint target_disp, int target_count,
                    HPCM_Datatype target_datatype, HPCM_Op op, HPCM_Win win) {
  return perform(__func__, win, {target_rank, target_disp, target_count, target_datatype},
                 accumulating({origin_addr, origin_count, origin_datatype}, std::nullopt, op));
}

int HPCM_Raccumulate(const void *origin_addr, int origin_count, HPCM_Datatype origin_datatype,
                     int target_rank, HPCM_Aint target_disp, int target_count,
                     HPCM_Datatype target_datatype, HPCM_Op op, HPCM_Win win,
                     HPCM_Request *request) {
  return perform(__func__, win, {target_rank, target_disp, target_count, target_datatype},
                 accumulating({origin_addr, origin_count, origin_datatype}, std::nullopt, op),
                 request);
}

int HPCM_Get_accumulate(const void *origin_addr, int origin_count, HPCM_Datatype origin_datatype,
                        void *result_addr, int result_count, HPCM_Datatype result_datatype,
                        int target_rank, HPCM_Aint target_disp, int target_count,
                        HPCM_Datatype target_datatype, HPCM_Op op, HPCM_Win win) {
  return perform(__func__, win, {target_rank, target_disp, target_count, target_datatype},
                 accumulating({origin_addr, origin_count, origin_datatype},
                              Local{result_addr, result_count, result_datatype}, op));
}

int HPCM_Rget_accumulate(const void *origin_addr, int origin_count, HPCM_Datatype origin_datatype,
                         void *result_addr, int result_count, HPCM_Datatype result_datatype,
                         int target_rank, HPCM_Aint target_disp, int target_count,
                         HPCM_Datatype target_datatype, HPCM_Op op, HPCM_Win win,
                         HPCM_Request *request) {
  return perform(__func__, win, {target_rank, target_disp, target_count, target_datatype},
                 accumulating({origin_addr, origin_count, origin_datatype},
                              Local{result_addr, result_count, result_datatype}, op),
                 request);
}

int HPCM_Fetch_and_op(const void *origin_addr, void *result_addr, HPCM_Datatype datatype,
                      int target_rank, HPCM_Aint target_disp, HPCM_Op op, HPCM_Win win) {
  return perform(__func__, win, {target_rank, target_disp, 1, datatype},
                 accumulating({origin_addr, 1, datatype}, Local{result_addr, 1, datatype}, op));
}

int HPCM_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                          HPCM_Datatype datatype, int target_rank, HPCM_Aint target_disp,
                          HPCM_Win win) {
  // So short that it is copied into the order before the call returns.
  std::array<std::byte, 2 * sizeof(long long)> operands{};
  return perform(__func__, win, {target_rank, target_disp, 1, datatype}, [&](Access &access) {
    const Datatype &type = datatypes[datatype];
    if (!type.arithmetic || !(type.arithmetic(HPCM_BAND) || type.arithmetic(HPCM_LAND)))
      fail(HPCM_ERR_TYPE, "only an integer, logical or byte can be compared and swapped");
    Local{origin_addr, 1, datatype}.checked().pack(operands.data());
    Local{compare_addr, 1, datatype}.checked().pack(operands.data() + type.size);
    access.action = Action::CompareAndSwap;
    access.data = Buffer::ofBytes(operands.data(), 2 * type.size);
    access.result = Local{result_addr, 1, datatype}.checked();
  });
}
