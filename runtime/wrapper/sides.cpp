#include "wrapper/sides.h"

#include "wrapper/user_tokens.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

namespace hpcm::wrapper {
namespace {

constexpr std::string_view hostMark = "__hpcm_host__", deviceMark = "__hpcm_device__";

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool holds(Tokens tokens, std::string_view word) {
  return std::ranges::count(tokens, word, &Token::text) != 0;
}

bool areEqual(Tokens left, Tokens right) {
  return std::ranges::equal(left, right, {}, &Token::text, &Token::text);
}

// A declaration at namespace or class scope, or a lambda.
struct Declaration {
  enum class Kind { scope, function, other };

  Kind kind = Kind::other;
  Tokens whole, head;
  // A function's or a scope's braces with their contents, or an initializer.
  Tokens body;
  std::string_view functionName;

  [[nodiscard]] bool isForDevice() const { return holds(head, deviceMark); }
  [[nodiscard]] bool isForHost() const { return holds(head, hostMark) || !isForDevice(); }

  // What the two sides' versions of one declaration have in common.
  [[nodiscard]] std::string key() const {
    std::string text;
    for (std::size_t at = 0; at < head.size(); ++at) {
      const std::string_view word = head[at].text;
      if (word == "__attribute__" && at + 1 < head.size())
        at = closingBracket(head, at + 1);
      else if (!isOneOf(word,
                        {hostMark, deviceMark, "static", "inline", "__inline__", "constexpr"}) &&
               (word != "const" || !functionName.empty()))
        text.append(word).append(" ");
    }
    return text;
  }
};
using Kind = Declaration::Kind;

std::size_t endOfTemplateHeader(Tokens tokens, std::size_t at) {
  for (int depth = 0; at < tokens.size(); ++at) {
    if (tokens[at].text == "(")
      at = closingBracket(tokens, at);
    depth += int(tokens[at].text == "<") - int(tokens[at].text == ">");
    if (depth == 0)
      break;
  }
  return at;
}

Declaration firstDeclaration(Tokens tokens) {
  Declaration found;
  bool opensScope = false, isEnum = false;
  std::size_t bodyStart = 0, bodyEnd = 0, at = 0;
  for (; at + 1 < tokens.size() && tokens[at].text != ";" && tokens[0].text[0] != '#'; ++at) {
    const std::string_view word = tokens[at].text, next = tokens[at + 1].text;
    if (word == "template" && next == "<" && !bodyStart) {
      at = endOfTemplateHeader(tokens, at + 1);
    } else if (isOneOf(word, {"__attribute__", "alignas", "decltype"}) && next == "(") {
      at = closingBracket(tokens, at + 1);
    } else if (word == "operator" && !bodyStart) {
      found.functionName = word;
      while (at + 2 < tokens.size() && tokens[at + 1].text != "(")
        ++at;
    } else if (word == "(" || word == "[") {
      if (word == "(" && at > 0 && !bodyStart && found.functionName.empty())
        found.functionName = tokens[at - 1].text;
      at = closingBracket(tokens, at);
    } else if (word == "=" && !bodyStart) {
      bodyStart = at;
    } else if (word == "{") {
      const std::size_t open = std::exchange(at, closingBracket(tokens, at));
      // Braces in a constructor's initializers are followed by more.
      const bool continues = at + 1 < tokens.size() && isOneOf(tokens[at + 1].text, {",", "{"});
      if (bodyStart || (continues && !found.functionName.empty()))
        continue;
      bodyStart = open;
      bodyEnd = at + 1;
      const bool isBlock =
          holds(tokens.first(open), "namespace") || (open > 0 && tokens[open - 1].text[0] == '"');
      found.kind = !found.functionName.empty()          ? Kind::function
                   : isBlock || (opensScope && !isEnum) ? Kind::scope
                                                        : Kind::other;
      if (found.kind == Kind::function || isBlock)
        break;
    }
    opensScope |= isOneOf(word, {"class", "struct", "union"});
    isEnum |= word == "enum";
  }
  found.whole = tokens.first(std::min(at + 1, tokens.size()));
  found.head = bodyStart ? tokens.first(bodyStart) : found.whole;
  found.body = found.whole.first(bodyEnd ? bodyEnd : found.whole.size()).subspan(found.head.size());
  return found;
}

std::vector<Declaration> declarationsIn(Tokens tokens) {
  std::vector<Declaration> found;
  for (; !tokens.empty(); tokens = tokens.subspan(found.back().whole.size()))
    found.push_back(firstDeclaration(tokens));
  return found;
}

// The device lambdas, and the device members of local classes, in a host function.
std::vector<Declaration> deviceFunctionsIn(Tokens body) {
  std::vector<Declaration> found;
  for (std::size_t at = 1; at < body.size(); ++at) {
    if (body[at].text != deviceMark)
      continue;
    const std::size_t start = at - 1;
    for (; at < body.size() && !isOneOf(body[at].text, {"{", ";"}); ++at)
      if (body[at].text == "(")
        at = closingBracket(body, at);
    if (at == body.size() || body[at].text == ";")
      continue;
    const Tokens whole = body.first(closingBracket(body, at) + 1).subspan(start);
    found.push_back(
        {Kind::function, whole, whole.first(at - start), whole.subspan(at - start), ""});
    at = start + whole.size() - 1;
  }
  return found;
}

// For each of the device's declarations, the index of the host's twin or -1: a longest common
// subsequence. Blocks of one namespace or linkage all look alike, so a pair from one line of the
// source outweighs all others.
std::vector<int> twinsOf(const std::vector<Declaration> &device,
                         const std::vector<Declaration> &host) {
  std::map<std::string, std::size_t> numbers;
  auto numbered = [&](const std::vector<Declaration> &declarations) {
    std::vector<std::size_t> keys;
    keys.reserve(declarations.size());
    for (const Declaration &declaration : declarations)
      keys.push_back(numbers.try_emplace(declaration.key(), numbers.size()).first->second);
    return keys;
  };
  const std::vector<std::size_t> left = numbered(device), right = numbered(host);
  const auto weight = [&](std::size_t i, std::size_t j) -> std::size_t {
    if (left[i] != right[j])
      return 0;
    const Token &one = device[i].whole.front(), &other = host[j].whole.front();
    return one.line == other.line && one.file == other.file ? left.size() + 1 : 1;
  };
  std::vector longest(left.size() + 1, std::vector<std::size_t>(right.size() + 1));
  for (std::size_t i = left.size(); i-- > 0;)
    for (std::size_t j = right.size(); j-- > 0;)
      longest[i][j] =
          std::max({longest[i + 1][j + 1] + weight(i, j), longest[i + 1][j], longest[i][j + 1]});
  std::vector<int> twins(left.size(), -1);
  for (std::size_t i = 0, j = 0; i < left.size() && j < right.size();) {
    if (left[i] == right[j] && longest[i][j] == longest[i + 1][j + 1] + weight(i, j))
      twins[i++] = int(j++);
    else
      ++(longest[i + 1][j] >= longest[i][j + 1] ? i : j);
  }
  return twins;
}

// Which variables, constants and types the host's functions rely on. It goes by name alone, and so
// may find too many.
class HostNeeds {
public:
  HostNeeds() = default;
  explicit HostNeeds(Tokens unit) {
    add(unit, {});
    for (bool grew = true; grew;)
      grew = std::erase_if(spare, [&](const auto &entry) {
        const Definition &definition = entry.second;
        const bool isNeeded = std::ranges::any_of(
            definition.names, [&](std::string_view name) { return named.contains(name); });
        if (isNeeded)
          mention(definition.text);
        return isNeeded;
      });
  }

  [[nodiscard]] bool includes(const Declaration &declaration) const {
    return !spare.contains(declaration.whole.data());
  }

private:
  struct Definition {
    std::vector<std::string_view> names;
    Tokens text;
  };

  static bool isName(std::string_view text) {
    return (std::isalpha(text[0]) || text[0] == '_') &&
           !isOneOf(text, {"enum", "public", "protected", "private"});
  }

  // The words that come before one of `marks`, outside brackets.
  static std::vector<std::string_view> wordsBefore(Tokens tokens,
                                                   std::initializer_list<std::string_view> marks) {
    std::vector<std::string_view> words;
    bool inValue = false;
    for (std::size_t at = 1; at < tokens.size(); ++at) {
      const std::string_view word = tokens[at].text, before = tokens[at - 1].text;
      if (!inValue && isOneOf(word, marks) && isName(before))
        words.push_back(before);
      inValue = word == "=" || (inValue && word != ",");
      if (word == "[" || (inValue && isOneOf(word, {"(", "{"})))
        at = closingBracket(tokens, at);
      else if (word == "<" && !inValue)
        at = endOfTemplateHeader(tokens, at);
    }
    return words;
  }

  void mention(Tokens tokens) {
    for (const Token &token : tokens)
      named.insert(token.text);
  }

  // `owners` are the names of the class whose members these are.
  void add(Tokens scope, const std::vector<std::string_view> &owners) {
    for (const Declaration &declaration : declarationsIn(scope)) {
      const Tokens whole = declaration.whole, head = declaration.head;
      if (declaration.kind == Kind::scope) {
        std::vector<std::string_view> names;
        if (!holds(head, "namespace") && !holds(head, "extern")) {
          // With `typedef struct {...} name;` the name follows the body.
          if (whole.size() > head.size() + declaration.body.size() + 1)
            names.push_back(whole[whole.size() - 2].text);
          for (std::size_t at = head.size(); at-- > 0;) {
            if (isOneOf(head[at].text, {"class", "struct", "union"}))
              break;
            if (isName(head[at].text))
              names.push_back(head[at].text);
          }
          names.insert(names.end(), owners.begin(), owners.end());
          spare[whole.data()] = {names, head};
        }
        add(declaration.body.subspan(1, declaration.body.size() - 2), names);
      } else if (!declaration.functionName.empty()) {
        if (declaration.isForHost())
          mention(whole);
      } else {
        const bool isField = !owners.empty() && std::ranges::none_of(head, [](const Token &token) {
          return isOneOf(token.text, {"static", "enum", "typedef", "using"});
        });
        spare[whole.data()] = {
            isField ? owners : wordsBefore(whole, {"=", "[", ",", ";", "{", "}", ":"}), whole};
      }
    }
  }

  std::set<std::string_view> named;
  std::map<const Token *, Definition> spare;
};

class Merger {
public:
  Merger(const std::string &host, const std::string &device) : original(host), text(host) {
    const std::vector<Token> hostTokens = userTokens(host), deviceTokens = userTokens(device);
    const Token end = {original.substr(original.size()), "\"\"", 1};
    hostNeeds = HostNeeds(hostTokens);
    mergeScope(hostTokens, deviceTokens, end);
  }

  std::string result() {
    for (auto insertion = insertions.rbegin(); insertion != insertions.rend(); ++insertion)
      text.insert(insertion->first, insertion->second);
    return std::move(text);
  }

private:
  [[noreturn]] static void refuse(const Token &at, const std::string &what,
                                  const std::string &advice) {
    throw SidesDisagree(std::string(at.file.substr(1, at.file.size() - 2)) + ":" +
                        std::to_string(at.line) + ": error: __CUDA_ARCH__ gives " + what +
                        " one definition for the device and another for the host, and cpu can have "
                        "only one; " +
                        advice + " [cuda-arch]");
  }

  [[nodiscard]] std::size_t offsetOf(const Token &token) const {
    return token.text.data() - original.data();
  }

  void insertBefore(const Token &token, const std::string &more) {
    insertions[offsetOf(token)] += more + markerFor(token);
  }

  // Line markers stay, since they also say which file includes which.
  void erase(Tokens tokens) {
    for (const Token &token : tokens)
      text.replace(offsetOf(token), token.text.size(), token.text.size(), ' ');
  }

  void replace(Tokens old, Tokens with) {
    insertBefore(old.front(), spell(with));
    erase(old);
  }

  void mergeScope(Tokens hostTokens, Tokens deviceTokens, const Token &end) {
    const std::vector<Declaration> host = declarationsIn(hostTokens);
    const std::vector<Declaration> device = declarationsIn(deviceTokens);
    const std::vector<int> twins = twinsOf(device, host);
    std::vector<bool> hasTwin(host.size());
    for (std::size_t index = 0; index < device.size(); ++index) {
      if (device[index].isForDevice())
        deviceNames.insert(device[index].functionName);
      if (twins[index] >= 0) {
        hasTwin[twins[index]] = true;
        merge(host[twins[index]], device[index]);
        continue;
      }
      // As late as can be, so that it follows the system headers that it may need.
      const auto next = std::find_if(twins.begin() + long(index), twins.end(),
                                     [](int twin) { return twin >= 0; });
      insertBefore(next == twins.end() ? end : host[*next].whole.front(),
                   spell(device[index].whole));
    }
    // Such as a program's own atomicAdd for old GPUs.
    for (std::size_t index = 0; index < host.size(); ++index)
      if (!hasTwin[index] && !host[index].isForHost() && !host[index].functionName.empty() &&
          !holds(host[index].head, "\"hpcm.kernel\""))
        erase(host[index].whole);
  }

  void merge(const Declaration &host, const Declaration &device) {
    if (host.kind == Kind::scope && device.kind == Kind::scope)
      return mergeScope(host.body.subspan(1, host.body.size() - 2),
                        device.body.subspan(1, device.body.size() - 2), host.body.back());
    if (areEqual(host.body, device.body))
      return;
    if (!host.isForHost() || !hostNeeds.includes(host))
      return replace(host.whole, device.whole);
    if (host.kind != Kind::function || device.kind != Kind::function)
      refuse(device.whole.front(), "this",
             "give them two names, or move the test into the functions that use it");
    if (holds(device.head, "constexpr"))
      refuse(device.whole.front(), "this constexpr function", "remove 'constexpr'");
    // A definition need not repeat the __device__ of its declaration.
    if (device.isForDevice() || deviceNames.contains(device.functionName))
      return keepBothBodies(host.body, device.body);

    const std::vector<Declaration> onHost = deviceFunctionsIn(host.body);
    const std::vector<Declaration> onDevice = deviceFunctionsIn(device.body);
    if (onHost.size() != onDevice.size())
      refuse(device.whole.front(), "the device lambdas of this function",
             "move the test into the lambdas");
    for (std::size_t index = 0; index < onHost.size(); ++index)
      merge(onHost[index], onDevice[index]);
  }

  void keepBothBodies(Tokens host, Tokens device) {
    insertBefore(host.front(), "{ if (::hpcm::cpu::onDevice())" + spell(device) + "else");
    insertions[offsetOf(host.back()) + 1].insert(0, "}");
  }

  std::string_view original;
  std::string text;
  std::map<std::size_t, std::string> insertions;
  std::set<std::string_view> deviceNames;
  HostNeeds hostNeeds;
};

} // namespace

std::string mergeSides(const std::string &host, const std::string &device) {
  return Merger(host, device).result();
}

} // namespace hpcm::wrapper
