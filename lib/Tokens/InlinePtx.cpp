// Common PTX instructions, as calls of runtime/include/hpcm/device/ptx.h or of CUDA's intrinsics.

#include "hpcm/Tokens/InlinePtx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace hpcm {
namespace {

/// An instruction that gives one result. A letter stands for the type of the result and of each
/// source, as in a constraint.
struct Computation {
  StringLiteral opcode, function, types;
};

constexpr Computation computations[] = {
    {"bfe.u32", "hpcm::ptx::bfe_u32", "rrrr"},
    {"bfe.s32", "hpcm::ptx::bfe_s32", "rrrr"},
    {"bfe.u64", "hpcm::ptx::bfe_u64", "llrr"},
    {"bfi.b32", "hpcm::ptx::bfi_b32", "rrrrr"},
    {"bfind.u32", "hpcm::ptx::bfind_u32", "rr"},
    {"prmt.b32", "hpcm::ptx::prmt_b32", "rrrr"},
    {"shl.b32", "hpcm::ptx::shl_b32", "rrr"},
    {"shr.u32", "hpcm::ptx::shr_u32", "rrr"},
    {"shr.b32", "hpcm::ptx::shr_u32", "rrr"},
    {"shf.l.wrap.b32", "hpcm::ptx::shf_l_wrap_b32", "rrrr"},
    {"shf.r.wrap.b32", "hpcm::ptx::shf_r_wrap_b32", "rrrr"},
    {"popc.b32", "__popc", "rr"},
    {"popc.b64", "__popcll", "rl"},
    {"clz.b32", "__clz", "rr"},
    {"clz.b64", "__clzll", "rl"},
    {"brev.b32", "__brev", "rr"},
    {"brev.b64", "__brevll", "ll"},
    {"mul.hi.u32", "__umulhi", "rrr"},
    {"mul.hi.s32", "__mulhi", "rrr"},
    {"mul.hi.u64", "__umul64hi", "lll"},
    {"fma.rn.f32", "__fmaf_rn", "ffff"},
    {"fma.rn.f64", "__fma_rn", "dddd"},
    {"rcp.approx.ftz.f32", "hpcm::ptx::rcp_approx_ftz_f32", "ff"},
    {"sqrt.approx.ftz.f32", "hpcm::ptx::sqrt_approx_ftz_f32", "ff"},
    {"rsqrt.approx.ftz.f32", "hpcm::ptx::rsqrt_approx_ftz_f32", "ff"},
    {"ex2.approx.ftz.f32", "hpcm::ptx::ex2_approx_ftz_f32", "ff"},
    {"lg2.approx.ftz.f32", "hpcm::ptx::lg2_approx_ftz_f32", "ff"},
    {"activemask.b32", "__activemask", "r"},
};

struct MemoryType {
  StringLiteral suffix, scalar, vector;
  char kind;
};

constexpr MemoryType memoryTypes[] = {
    {"f32", "float", "float", 'f'},
    {"f64", "double", "double", 'd'},
    {"s32", "int", "int", 'r'},
    {"u32", "unsigned", "uint", 'r'},
    {"b32", "unsigned", "uint", 'r'},
    {"s64", "long long", "longlong", 'l'},
    {"u64", "unsigned long long", "ulonglong", 'l'},
    {"b64", "unsigned long long", "ulonglong", 'l'},
    {"s16", "short", "", 'h'},
    {"u16", "unsigned short", "", 'h'},
    {"b16", "unsigned short", "", 'h'},
    {"s8", "signed char", "", 'h'},
    {"u8", "unsigned char", "", 'h'},
};

class Translator {
public:
  struct Operand {
    std::string text;
    char kind;
    bool isOutput;
    unsigned uses = 0;
  };

  explicit Translator(std::vector<Operand> operands) : operands(std::move(operands)) {}

  std::optional<std::string> run(StringRef text) {
    text = text.trim();
    if (text.starts_with('{') && text.ends_with('}'))
      text = text.drop_front().drop_back().trim();
    text.consume_back(";");
    if (text.contains(';'))
      return std::nullopt;
    opcode = text.take_until(isSpace);
    // A vector's braces hold commas of their own.
    for (StringRef rest = text.drop_front(opcode.size()).trim(); !rest.empty();) {
      size_t end = rest.find(',', rest.starts_with('{') ? rest.find('}') : 0);
      arguments.push_back(rest.take_front(end).trim());
      rest = rest.substr(end).substr(1).trim();
    }
    std::string result = translate();
    // So each expression is still evaluated once.
    if (failed || any_of(operands, [](const Operand &operand) { return operand.uses != 1; }))
      return std::nullopt;
    return result;
  }

private:
  std::string fail() {
    failed = true;
    return "";
  }

  Operand *operandAt(StringRef argument) {
    unsigned index = 0;
    if (!argument.consume_front("%") || argument.getAsInteger(10, index) ||
        index >= operands.size())
      return nullptr;
    return &operands[index];
  }

  /// Reinterprets the bits of a value, as a register does.
  std::string converted(const std::string &text, char from, char to) {
    if (from == to || (from == 'n' && to != 'f' && to != 'd'))
      return text;
    StringRef function = StringSwitch<StringRef>(std::string{from, to})
                             .Case("fr", "__float_as_uint")
                             .Case("rf", "__uint_as_float")
                             .Case("dl", "__double_as_longlong")
                             .Case("ld", "__longlong_as_double")
                             .Default("");
    return function.empty() ? fail() : (function + "(" + text + ")").str();
  }

  std::string source(StringRef argument, char kind) {
    if (Operand *operand = operandAt(argument)) {
      ++operand->uses;
      return operand->isOutput ? fail() : converted(operand->text, operand->kind, kind);
    }
    long long number = 0;
    return argument.getAsInteger(0, number) ? fail() : converted(argument.str(), 'n', kind);
  }

  std::string assign(StringRef argument, const std::string &value, char kind) {
    Operand *operand = operandAt(argument);
    if (!operand || !operand->isOutput)
      return fail();
    ++operand->uses;
    // A load of a byte or two fills a wider register.
    return operand->text + " = " +
           (kind == 'h' && operand->kind == 'r' ? value : converted(value, kind, operand->kind));
  }

  static SmallVector<StringRef> elementsOf(StringRef vector) {
    SmallVector<StringRef> elements;
    if (vector.consume_front("{") && vector.consume_back("}"))
      for (StringRef element : split(vector, ','))
        elements.push_back(element.trim());
    return elements;
  }

  std::string unpack(const std::string &vector, ArrayRef<StringRef> elements, char kind) {
    std::string call = "hpcm::ptx::unpack(" + vector;
    for (StringRef element : elements) {
      Operand *operand = operandAt(element);
      if (!operand || !operand->isOutput || operand->kind != kind)
        return fail();
      ++operand->uses;
      call += ", " + operand->text;
    }
    return call + ")";
  }

  std::string sources(ArrayRef<StringRef> list, StringRef kinds) {
    if (list.size() != kinds.size())
      return fail();
    SmallVector<std::string> texts;
    for (auto [argument, kind] : zip(list, kinds))
      texts.push_back(source(argument, kind));
    return "(" + join(texts, ", ") + ")";
  }

  std::string address(StringRef argument, const Twine &type) {
    if (!argument.consume_front("[") || !argument.consume_back("]"))
      return fail();
    auto [base, offset] = argument.split('+');
    std::string pointer = source(base.trim(), 'l');
    if (!all_of(pointer, [](char letter) { return isAlnum(letter) || letter == '_'; }))
      pointer = "(" + pointer + ")";
    if (!offset.empty())
      pointer = "((char *)" + pointer + " + (" + source(offset.trim(), 'l') + "))";
    return ("(" + type + " *)" + pointer).str();
  }

  std::string translate() {
    for (const Computation &known : computations)
      if (opcode == known.opcode && !arguments.empty())
        return assign(arguments[0],
                      known.function.str() +
                          sources(ArrayRef(arguments).drop_front(), known.types.drop_front()),
                      known.types[0]);
    if (arguments.size() == 2 && opcode.starts_with("mov."))
      return move();
    if (arguments.size() == 2 && (opcode.starts_with("ld.") || opcode.starts_with("st.")))
      return access();
    if (arguments.size() == 1 && Regex("^prefetch(\\.global)?\\.L[12]$").match(opcode))
      return "hpcm::ptx::prefetch_" + opcode.take_back(2).str() + "(" +
             address(arguments[0], "const void") + ")";
    if (opcode == "bar.sync" && arguments.size() == 1 && arguments[0] == "0")
      return "__syncthreads()";
    StringRef call = StringSwitch<StringRef>(opcode)
                         .Case("membar.cta", "__threadfence_block()")
                         .Case("membar.gl", "__threadfence()")
                         .Case("membar.sys", "__threadfence_system()")
                         .Case("trap", "__trap()")
                         .Default("");
    return call.empty() || !arguments.empty() ? fail() : call.str();
  }

  std::string move() {
    StringRef to = arguments[0], from = arguments[1], special = from.ltrim('%');
    if (opcode == "mov.b64" && elementsOf(to).size() == 2)
      return unpack("hpcm::ptx::halves(" + source(from, 'l') + ")", elementsOf(to), 'r');
    if (opcode == "mov.b64" && from.starts_with('{'))
      return assign(to, "hpcm::ptx::joined" + sources(elementsOf(from), "rr"), 'l');
    if (Regex("^mov\\.[bsuf]64$").match(opcode))
      return assign(to, source(from, 'l'), 'l');
    if (!Regex("^mov\\.[bsuf]32$").match(opcode))
      return fail();
    if (Regex("^(laneid|warpid|lanemask_(eq|l[te]|g[te]))$").match(special))
      return assign(to, "hpcm::ptx::" + special.str() + "()", 'r');
    auto [name, axis] = special.split('.');
    StringRef index = StringSwitch<StringRef>(name)
                          .Case("tid", "threadIdx")
                          .Case("ntid", "blockDim")
                          .Case("ctaid", "blockIdx")
                          .Case("nctaid", "gridDim")
                          .Default("");
    if (!index.empty() && is_contained({"x", "y", "z"}, axis))
      return assign(to, (index + "." + axis).str(), 'r');
    return assign(to, source(from, 'r'), 'r');
  }

  std::string access() {
    SmallVector<StringRef> parts;
    // Shared and local addresses are numbers in a space of their own, so they are left out.
    if (!Regex("^(ld|st)(\\.global)?\\.(nc|ca|cg|cs|lu|cv|wb|wt)(\\.global)?(\\.v([24]))?\\.(.+)$")
             .match(opcode, &parts))
      return fail();
    StringRef cache = parts[3], width = parts[6];
    const auto *type =
        find_if(memoryTypes, [&](const MemoryType &known) { return known.suffix == parts[7]; });
    bool loads = parts[1] == "ld";
    if (type == std::end(memoryTypes) || (!width.empty() && type->vector.empty()) ||
        (width == "4" && type->suffix.ends_with("64")) ||
        !(loads ? cache[0] != 'w' : is_contained({"wb", "cg", "cs", "wt"}, cache)))
      return fail();
    std::string name = width.empty() ? type->scalar.str() : (type->vector + width).str();
    std::string function = ("hpcm::ptx::" + parts[1] + "_" + cache + "(").str();
    SmallVector<StringRef> elements = elementsOf(arguments[loads ? 0 : 1]);
    if (elements.size() != (width.empty() ? 0 : size_t(width[0] - '0')))
      return fail();
    if (loads) {
      std::string value = function + address(arguments[1], "const " + name) + ")";
      return width.empty() ? assign(arguments[0], value, type->kind)
                           : unpack(value, elements, type->kind);
    }
    std::string value =
        width.empty()
            ? "(" + name + ")(" + source(arguments[1], type->kind) + ")"
            : "make_" + name + sources(elements, std::string(elements.size(), type->kind));
    return function + address(arguments[0], name) + ", " + value + ")";
  }

  std::vector<Operand> operands;
  StringRef opcode;
  SmallVector<StringRef> arguments;
  bool failed = false;
};

} // namespace

std::optional<std::string> translatePtx(ArrayRef<Token> tokens, const AsmStatement &statement,
                                        function_ref<std::string(unsigned, unsigned)> spell) {
  std::string text;
  for (size_t string : statement.strings) {
    StringRef rest = tokens[string].text.drop_front().drop_back();
    for (; !rest.empty(); rest = rest.substr(rest[0] == '\\' ? 2 : 1))
      text += rest[0] == '\\' ? ' ' : rest[0];
  }
  // Other processors have an instruction of this name.
  if (StringRef(text).trim("; ") == "trap" && none_of(tokens, [](const Token &token) {
        return token.text == "__device__" || token.text == "__global__";
      }))
    return std::nullopt;

  std::vector<Translator::Operand> operands;
  for (auto [constraint, close] : statement.operands) {
    StringRef kind = tokens[constraint].text.trim('"');
    bool isOutput = kind.consume_front("=");
    if (kind.size() != 1 || close == constraint + 2)
      return std::nullopt;
    operands.push_back(
        {spell(tokens[constraint + 2].begin, tokens[close - 1].end()), kind[0], isOutput});
  }
  return Translator(std::move(operands)).run(text);
}

} // namespace hpcm
