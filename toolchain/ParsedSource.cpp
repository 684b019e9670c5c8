#include "toolchain/ParsedSource.h"

#include "support/Installation.h"
#include "support/Json.h"

namespace gpuopt {

constexpr Seconds AnswerLimit{300};

ParsedSource::ParsedSource(const ScanRequest &Source, const std::vector<ScanRequest> &Others,
                           Compiler &Tools)
    : Tools(Tools), UnitFile(Tools.freshPath()) {
  const Path RequestFile = Tools.freshPath();
  writeJson(RequestFile, TransformRequest{Source, Others});
  const Compiler::Core Held(Tools);
  Reader.emplace(std::vector<std::string>{compilerPath(), "transform", RequestFile, UnitFile});
  Reader->ask(toJson(TransformRequest{}), AnswerLimit);
}

std::vector<Proposal> ParsedSource::propose(const TransformRequest &Request) {
  const std::scoped_lock Turn(Lock);
  const Compiler::Core Held(Tools);
  return fromJson<std::vector<Proposal>>(Reader->ask(toJson(Request), AnswerLimit),
                                         "the transforms' answer");
}

} // namespace gpuopt
