#include "hpcm/Dataflow/Library.h"

#include "hpcm/Dataflow/Linkage.h"
#include "hpcm/Dataflow/Words.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

using enum LibraryKind;

bool isNumber(Type type) { return type.isIntOrFloat(); }

bool holdsNumbers(StringRef container) {
  StringRef element =
      container.split('<').second.take_until([](char c) { return c == ',' || c == '>'; });
  return llvm::all_of(llvm::split(element, ' '), [](StringRef word) {
    return isAmong(word, "double float int long short char unsigned signed");
  });
}

/// Whether a function of the standard library can reach none of the program's own through this.
bool isPlain(Type type) {
  type = simulation::elementOf(simulation::targetOf(type));
  if (isa<hpc::PointerType>(type))
    return true;
  auto named = dyn_cast<hpc::NamedType>(type);
  if (!named)
    return true;
  StringRef name = named.getSpelling();
  if (name.starts_with("__gnu_cxx::__normal_iterator<"))
    return holdsNumbers(name.substr(name.find("std::vector<")));
  return name.starts_with("std::complex<") || name == "long double" ||
         (startsWithAny(name, "std::vector< std::array< std::allocator< std::initializer_list<") &&
          holdsNumbers(name));
}

LibraryFunction describeC(StringRef name, bool isPure) {
  name.consume_front("__builtin_");
  if (isAmong(name, "malloc calloc aligned_alloc memalign valloc _mm_malloc alloca strdup"))
    return {allocates, keepsState};
  if (name == "realloc")
    return {reallocates, keepsState};
  if (name == "posix_memalign")
    return {allocatesInto, keepsState};
  if (isAmong(name, "free _mm_free rand srand random srandom drand48 lrand48 srand48"))
    return {onArguments, keepsState};
  if (isAmong(name, "memcpy memmove"))
    return {movesContents};
  if (isAmong(name,
              "strtok strtol strtod strtoul strtoll strtoull strtof setvbuf setbuf putenv getline"))
    return {retains, doesIo};
  if (isPure || startsWithAny(name, "omp_get_ str") ||
      isAmong(name, "memset bzero memcmp sprintf snprintf sscanf atoi atol atof gettimeofday time "
                    "times clock clock_gettime getrusage expect prefetch assume_aligned frexp "
                    "modf sincos"))
    return {onArguments};
  if (startsWithAny(name, "pthread_ aio_ omp_ __sync_ __atomic_ __c11_ sem_ dl mmap shm sig") ||
      name.contains("jmp") || name.contains("context"))
    return {retains, isUnknown};
  return {onArguments, doesIo};
}

LibraryFunction describeVector(StringRef name, bool isOfNumbers) {
  if (isAmong(name, "operator[] at data begin end cbegin cend front back"))
    return {vectorElements};
  if (isAmong(name, "size empty capacity"))
    return {vectorSize};
  if (isOfNumbers)
    return {vectorChange, keepsState | takesLong};
  return {retains, isUnknown};
}

LibraryFunction describeCxx(hpc::FuncOp function) {
  auto [name, scope] = simulation::splitName(function.getSourceName());
  const ArrayRef<Type> parameters = function.getArgumentTypes();
  const bool arePlain = llvm::all_of(parameters, isPlain);
  if (scope == "std::vector")
    return describeVector(name, arePlain && holdsNumbers(function.getSourceName()));
  if (scope == "std::array" && isAmong(name, "operator[] at data begin end front back"))
    return {arrayElements};
  if (scope == "__gnu_cxx::__normal_iterator" ||
      (scope == "__gnu_cxx" && name.starts_with("operator")))
    return {iterates};
  if (isAmong(scope, "std::allocator std::numeric_limits std::complex") ||
      scope.starts_with("std::chrono") || (scope == "std::array" && name == "size") ||
      (scope == "std" && isAmong(name, "move forward addressof") && parameters.size() == 1))
    return {onArguments};
  if (scope == "std" && arePlain) {
    auto isVector = [](Type type) {
      auto named = dyn_cast<hpc::NamedType>(simulation::targetOf(type));
      return named && named.getSpelling().starts_with("std::vector<");
    };
    const bool takesVector = llvm::any_of(parameters, isVector);
    if (name == "swap")
      return {takesVector ? vectorChange : movesContents};
    if (!takesVector && isAmong(name, "copy copy_n fill fill_n"))
      return {movesContents, takesLong};
    if (!takesVector && isAmong(name, "accumulate inner_product min_element max_element iota"))
      return {onArguments, takesLong};
    auto isValue = [](Type type) { return isNumber(type) || isa<hpc::RefType>(type); };
    if (!takesVector && llvm::all_of(parameters, isValue) &&
        isAmong(name,
                "min max clamp abs fabs sqrt cbrt pow exp log log2 log10 sin cos tan asin acos "
                "atan atan2 sinh cosh tanh floor ceil round trunc fmod fmin fmax fma hypot "
                "isnan isinf isfinite copysign erf real imag norm conj"))
      return {onArguments};
  }
  if (scope.empty() && name.starts_with("operator new") && parameters.size() == 1)
    return {allocates, keepsState};
  // Streams and strings keep no pointer to a number or a character, and call nothing of ours.
  if (startsWithAny(scope, "std::basic_ std::ios_base") ||
      (scope == "std" && isAmong(name, "operator<< operator>> setw setprecision to_string") &&
       llvm::none_of(parameters, [](Type type) {
         auto named = dyn_cast<hpc::NamedType>(simulation::targetOf(type));
         return named && !named.getSpelling().starts_with("std::");
       })))
    return {isAmong(name, "pubsetbuf rdbuf") || scope == "std::basic_string_view" ? retains
                                                                                  : onArguments,
            doesIo};
  return {retains, isUnknown};
}

} // namespace

LibraryFunction describeLibrary(Operation *declaration) {
  auto function = dyn_cast<hpc::FuncOp>(declaration);
  if (!function || !function->hasAttr(hpc::systemAttribute))
    return {retains, isUnknown};
  const StringRef name = function.getSourceName();
  // The runtime's headers have these of CUDA's, on numbers alone.
  if (!function.getLibrary() && llvm::all_of(function.getArgumentTypes(), isNumber) &&
      (startsWithAny(name, "dim3::dim3 make_") || isAmong(plainNameOf(function), "min max")))
    return {onArguments};
  if (api::findLegacy(name) || api::findReplacement(name) || name.starts_with_insensitive("hpcm"))
    return {retains, isUnknown};
  LibraryFunction result =
      function.getLibrary() && !name.contains("::") && !name.starts_with("operator")
          ? describeC(name, function.getPure())
          : describeCxx(function);
  // A library of the system's, such as HDF5, may be built on MPI.
  if (function.getLibrary() && (result.traits & doesIo) && result.kind == onArguments &&
      !name.contains("printf") && !name.contains("scanf") &&
      !isAmong(name,
               "puts fputs putchar fputc putc fgets fgetc getc fopen fclose fflush fread fwrite "
               "fseek ftell rewind feof ferror perror open close read write lseek exit abort "
               "_exit __assert_fail getenv gethostname getpid sleep usleep localtime"))
    return {retains, isUnknown};
  return result;
}

bool mayWrite(Operation *declaration, unsigned index) {
  auto function = cast<hpc::FuncOp>(declaration);
  auto bits = function->getAttrOfType<IntegerAttr>(hpc::constantArgumentsAttribute);
  if (function.getPure() || (bits && index < 63 && (bits.getInt() >> index & 1)))
    return false;
  const std::string name = plainNameOf(function);
  if (StringRef(name).contains("printf"))
    return index == 0;
  if (name == "copy" || name == "copy_n")
    return index == 2;
  return !isAmong(name, "move forward addressof accumulate inner_product min_element max_element");
}

bool hasRole(const api::Name &function, api::Role role) {
  return llvm::is_contained(function.roles, role);
}

unsigned traitsOf(const api::Name &function) {
  const StringRef op = function.op;
  if (function.kind == api::Kind::Intrinsic)
    return function.intrinsicClass == api::IntrinsicClass::Pure ? 0 : unsigned(usesDevice);
  if (op.starts_with("nvtx."))
    return 0;
  if (!function.isMessaging) {
    if (op.starts_with("device.memcpy"))
      return usesDevice | copiesForDevice;
    if (isAmong(op, "device.get_error_string device.get_error_name"))
      return 0;
    return retainsPointers(function) || isAmong(op, "device.device_reset device.thread_exit")
               ? usesDevice | isUnknown
               : unsigned(usesDevice);
  }
  if (isAmong(op, "comm_rank comm_size wtime wtick get_count get_elements type_size error_string "
                  "get_processor_name initialized cart_shift cart_coords cart_rank"))
    return 0;
  if (op == "abort")
    return mayEndProgram;
  if (retainsPointers(function))
    return needsQuiet | isUnknown;
  if (function.isDeferrable ||
      isAmong(op,
              "isend irecv issend ssend sendrecv_replace allgatherv gatherv scatterv alltoallv"))
    return communicates;
  const bool moves = function.isCollective || hasRole(function, api::Role::Tag) ||
                     hasRole(function, api::Role::Request) ||
                     hasRole(function, api::Role::Requests);
  return moves ? communicates | needsQuiet : unsigned(needsQuiet);
}

bool retainsPointers(const api::Name &function) {
  StringRef op = function.op;
  if (function.kind == api::Kind::Intrinsic || op.starts_with("nvtx.") || op.starts_with("nvml."))
    return false;
  if (function.isMessaging)
    return startsWithAny(op, "win_ file_ buffer_ grequest_ op_create alloc_mem") ||
           op.contains("attr") || op.contains("keyval") || op.contains("address") ||
           isAmong(op, "put get accumulate get_accumulate rput rget raccumulate rget_accumulate "
                       "fetch_and_op compare_and_swap comm_create_errhandler errhandler_create");
  op.consume_front("device.");
  return !(startsWithAny(op, "memcpy memset malloc free event_ get_device set_device get_error "
                             "device_ thread_ stream_create func_set mem_get_info profiler_") ||
           isAmong(op, "host_alloc host_register host_unregister get_last_error peek_at_last_error "
                       "stream_synchronize stream_query stream_wait_event stream_destroy")) ||
         op.contains("3_d") || op.contains("3d") || op.contains("array");
}

bool isWritten(api::Role role) {
  using enum api::Role;
  return llvm::is_contained(
      {Write, Update, NewRequest, Request, Requests, Status, Allocation, Release, Out, Inout},
      role);
}

bool isBuffer(api::Role role) {
  return role == api::Role::Read || role == api::Role::Write || role == api::Role::Update;
}

Value argumentWith(Operation *call, api::Role role) {
  for (auto [each, argument] : llvm::zip(hpc::apiFunctionOf(call)->roles, call->getOperands()))
    if (each == role)
      return argument;
  return {};
}

const api::Name *apiConstantOf(Value value) {
  value = beforeCasts(value);
  if (auto constant = value.getDefiningOp<hpc::ApiConstantOp>())
    return api::findLegacy(constant.getLegacyName());
  Operation *op = value.getDefiningOp();
  auto name = op ? op->getAttrOfType<StringAttr>(hpc::standsForAttribute) : nullptr;
  return name ? api::findLegacy(name) : nullptr;
}

int64_t bytesOfDatatype(StringRef name) {
  name.consume_front("MPI_");
  name.consume_front("UNSIGNED_");
  if (isAmong(name, "CHAR SIGNED_CHAR BYTE PACKED C_BOOL INT8_T UINT8_T"))
    return 1;
  if (isAmong(name, "SHORT INT16_T UINT16_T"))
    return 2;
  if (isAmong(name, "INT UNSIGNED FLOAT INT32_T UINT32_T"))
    return 4;
  if (isAmong(name, "DOUBLE LONG LONG_LONG LONG_LONG_INT INT64_T UINT64_T 2INT FLOAT_INT"))
    return 8;
  return isAmong(name, "DOUBLE_INT LONG_INT LONG_DOUBLE C_DOUBLE_COMPLEX") ? 16 : 0;
}

} // namespace hpcm::dataflow
