// What the migration report and the profile share: a page needs no script and no other file.
#ifndef HPCM_PAGE_PAGE_H
#define HPCM_PAGE_PAGE_H

#include <string>
#include <string_view>

namespace hpcm::page {

/// Of the UTF-8 character that `text` starts with; 0 if it starts with none.
inline std::size_t characterBytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t bytes = lead < 0x80   ? 1
                            : lead < 0xc2 ? 0
                            : lead < 0xe0 ? 2
                            : lead < 0xf0 ? 3
                            : lead < 0xf5 ? 4
                                          : 0;
  if (bytes > text.size())
    return 0;
  for (std::size_t index = 1; index < bytes; ++index) {
    const auto next = static_cast<unsigned char>(text[index]);
    // Overlong forms, surrogates, and what is beyond Unicode.
    const unsigned least = index > 1 ? 0x80 : lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const unsigned most = index > 1 ? 0xbf : lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (next < least || next > most)
      return 0;
  }
  return bytes;
}

/// Any bytes as the text of an element or of a quoted attribute.
inline std::string escape(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t bytes = characterBytes(text);
    const char first = text[0];
    if (bytes == 0 ||
        (bytes == 1 && first < ' ' && first != '\n' && first != '\t' && first != '\r'))
      escaped += "\uFFFD";
    else if (std::string_view("<>&\"'").find(first) != std::string_view::npos)
      escaped += "&#" + std::to_string(first) + ";";
    else if (first != '\r')
      escaped += text.substr(0, bytes);
    text.remove_prefix(bytes ? bytes : 1);
  }
  return escaped;
}

inline constexpr std::string_view style = R"(
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5b6676; --line: #d9dee6; --panel: #f5f7fa;
  --good: #13692f; --bad: #b3261e; --warn: #855400; --added: #e2f6e6; --removed: #fde8e7; --paper: #fff; }
@media (prefers-color-scheme: dark) { :root { --ink: #e3e8ef; --faint: #9aa6b6; --line: #343d4a; --panel: #1c222b;
  --good: #63d186; --bad: #ff8d85; --warn: #e8b553; --added: #14331e; --removed: #42201e; --paper: #12161c; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 68rem; margin: 0 auto; padding: 1.5rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; margin: 0; }
h2 { font-size: 1.15rem; margin: 1.8rem 0 .6rem; padding-bottom: .25rem; border-bottom: 1px solid var(--line); }
p { margin: .4rem 0; }
code, pre { font: 13px/1.45 ui-monospace, monospace; }
pre { margin: .4rem 0; padding: .4rem .6rem; background: var(--panel); overflow-x: auto; tab-size: 4; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .25rem .6rem; border-bottom: 1px solid var(--line); }
th { color: var(--faint); font-weight: 600; white-space: nowrap; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.faint { color: var(--faint); } .good { color: var(--good); } .bad { color: var(--bad); } .warn { color: var(--warn); }
.cards { display: flex; flex-wrap: wrap; gap: .6rem; }
.cards > div { flex: 1 1 7.5rem; padding: .5rem .8rem; background: var(--panel); border-radius: 6px; }
.cards b { display: block; font-size: 1.15rem; }
)";

/// `body` is markup, and `title` is text.
inline std::string document(std::string_view title, std::string_view moreStyle,
                            const std::string &body) {
  return "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
         "'unsafe-inline'\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>" +
         escape(title) + "</title>\n<style>" + std::string(style) + std::string(moreStyle) +
         "</style>\n<h1>" + escape(title) + "</h1>\n" + body + "</html>\n";
}

} // namespace hpcm::page

#endif
