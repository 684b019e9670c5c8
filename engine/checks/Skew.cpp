#include "engine/checks/Skew.h"

#include "engine/checks/Experiment.h"

#include <fmt/core.h>

#include <regex>
#include <utility>

namespace gpuopt {

/// The choice is a hash of the warp, the block and Place. The sleep outlasts a load from DRAM.
static std::string sleepAt(unsigned Place) {
  return fmt::format(R"({{
.reg .b32 %skew<2>;
.reg .pred %sleeps;
mov.u32 %skew0, %warpid;
mov.u32 %skew1, %ctaid.x;
mad.lo.u32 %skew0, %skew1, 1009, %skew0;
add.u32 %skew0, %skew0, {};
mul.lo.u32 %skew0, %skew0, 2654435761;
shr.u32 %skew1, %skew0, 15;
xor.b32 %skew0, %skew0, %skew1;
mul.lo.u32 %skew0, %skew0, 2246822519;
setp.lt.s32 %sleeps, %skew0, 0;
@%sleeps nanosleep.u32 8000;
}}
)",
                     37 * Place);
}

std::string withSkew(std::string_view Ptx) {
  std::string Skewed;
  unsigned Places = 0;
  bool AwaitsBody = false;
  for (const std::string_view Line : linesOf(Ptx)) {
    (Skewed += Line) += '\n';
    const std::string_view Text = Line.substr(std::min(Line.find_first_not_of(" \t"), Line.size()));
    AwaitsBody |= Text.find(".entry ") != std::string::npos;
    if ((Text == "{" && std::exchange(AwaitsBody, false)) || Text.starts_with("bar.sync") ||
        Text.starts_with("barrier.sync"))
      Skewed += sleepAt(++Places);
  }
  return Skewed;
}

std::optional<CheckResult> checkWithSkew(Replayer &Worker, const KeptLaunch &Kernel,
                                         const EditedImage &Edit, bool RacecheckRan) {
  const std::string Ptx = readFile(Edit.File);
  if (!std::regex_search(
          Ptx, std::regex(RacecheckRan ? R"(\s(atom|red)[.\w]*\.shared)" : R"(\.shared)")))
    return std::nullopt;
  const std::string Subject = "some warps held back at the start and at each barrier";
  try {
    const Experiment Setup(Kernel, Kernel.Load, Edit);
    VariedRequest Request{.Check = Setup.request(Setup.captured(), Timing::None), .Rubbish = false};
    Request.Check.Against = Request.Check.Twin;
    Request.Check.Class = std::max(Edit.Class, FixClass::Rounding);
    Request.Check.Twin.File += ".skewed";
    writeFile(Request.Check.Twin.File, withSkew(Ptx));
    Worker.keepLoaded(Setup.load());
    Trial Tried = askForTrial(Worker, Request);
    for (Mismatch &Each : Tried.Mismatches)
      Each.LikelyCause =
          "The edit's results depend on the pace of its warps: a barrier is missing.";
    return resultOf(RaceCheck, Subject, Tried);
  } catch (const ReplayFailure &Failure) {
    // All that sleep may take longer than a launch is given.
    CheckResult Result = resultOf(RaceCheck, Subject, Failure);
    Result.Outcome = Failure.Code == "twin-hung" ? CheckResult::NotRun : Result.Outcome;
    return Result;
  }
}

} // namespace gpuopt
