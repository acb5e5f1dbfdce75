#include "checkpoint/format/manifest.h"

#include "checkpoint/format/encoding.h"

namespace hpcm::checkpoint {
namespace {

constexpr std::string_view identityMagic = "HPCM-JOB", manifestMagic = "HPCMMANI";

void write(const Identity &identity, Writer &to) {
  to.number(identity.commands.size());
  for (const Command &command : identity.commands)
    command.write(to);
}

Identity readIdentity(Reader &from) {
  Identity identity;
  for (std::uint64_t count = from.count(); count > 0; --count)
    identity.commands.push_back(Command::read(from));
  if (identity.commands.empty())
    throw Refusal("it names no rank");
  return identity;
}

void requireEnd(const Reader &from) {
  if (from.left() != 0)
    throw Refusal("it goes on after its end");
}

} // namespace

void Command::write(Writer &to) const {
  to.text(fingerprint);
  to.number(arguments.size());
  for (const std::string &argument : arguments)
    to.text(argument);
}

Command Command::read(Reader &from) {
  Command command{from.text(), {}};
  for (std::uint64_t count = from.number(); count > 0; --count)
    command.arguments.push_back(from.text());
  return command;
}

std::string Identity::encode() const {
  StringWriter body;
  write(*this, body);
  return seal(identityMagic, body.written);
}

Identity Identity::decode(std::string_view file) {
  StringReader body(unseal(identityMagic, file));
  Identity identity = readIdentity(body);
  requireEnd(body);
  return identity;
}

std::string Manifest::encode() const {
  StringWriter body;
  write(identity, body);
  body.number(iteration);
  body.number(input);
  for (const Part &part : parts) {
    body.number(part.summary.size);
    body.fixed(part.summary.checksum);
    body.number(part.output.position.lines);
    body.number(part.output.position.bytes);
    body.text(part.output.held);
  }
  return seal(manifestMagic, body.written);
}

Manifest Manifest::decode(std::string_view file) {
  StringReader body(unseal(manifestMagic, file));
  Manifest manifest{readIdentity(body), body.number(), body.number(), {}};
  while (manifest.parts.size() < manifest.identity.commands.size())
    manifest.parts.push_back(
        {{body.number(), body.fixed()}, {{body.number(), body.number()}, body.text()}});
  requireEnd(body);
  return manifest;
}

} // namespace hpcm::checkpoint
