#include "cli/repair/Verification.h"
#include "report/Phrases.h"
#include "report/Quantities.h"
#include "report/Terminal.h"

#include <fmt/core.h>

namespace gpuopt {

static Terminal &putLabel(Terminal &Out, std::string_view Label) {
  return Out.put(fmt::format("  {:12}", Label), Ink::Faint);
}

static std::string withInterval(const Speedup &Gain) {
  return fmt::format("{} ({} to {}, {})", formatRatio(Gain.Value), formatRatio(Gain.Low),
                     formatRatio(Gain.High), nameOf(Gain.From));
}

static void putOutputs(Terminal &Out, const VerifiedKernel &Kernel) {
  const bool Differs = Kernel.Agreement == Outputs::Different;
  putLabel(Out, "outputs").put(nameOf(*Kernel.Agreement), Differs ? Ink::Warning : Ink::Plain);
  if (!Kernel.Differing.empty())
    Out.put(" in " + join(Kernel.Differing, ", "));
  if (!Kernel.Ignored.empty())
    Out.put(", apart from " + join(Kernel.Ignored, ", "));
  if (Kernel.MaxError)
    Out.put(fmt::format(", with a largest error of {:.2g}", *Kernel.MaxError));
  if (Kernel.Agreement == Outputs::Close && Kernel.Class)
    Out.put(fmt::format(", which the class {} allows", nameOf(*Kernel.Class)));
  Out.endLine();
}

static void putChecks(Terminal &Out, const VerifiedKernel &Kernel) {
  constexpr std::array Labels{"passed", "FAILED", "not checked", "own fault"};
  for (const CheckResult &Each : Kernel.Checks)
    putLabel(Out, Labels.at(Each.Outcome))
        .put(Each.Name + ": " + Each.Message,
             Each.Outcome == CheckResult::Failed ? Ink::Warning : Ink::Plain)
        .endLine();
  // These explain only a difference on the very launch that the edit was made for.
  if (Kernel.Checks.size() != 1 || !Kernel.isWrong() || !Kernel.Failure.empty())
    return;
  const bool IsSlight = Kernel.MaxError.value_or(1) < 1e-3 && Kernel.Class != FixClass::Approximate;
  putLabel(Out, "hint")
      .put(IsSlight
               ? "If so small an error will do, use --allow approximate."
               : "If the launch has changed, give it with --grid, --block, --shared and --arg. "
                 "For scratch or uninitialised memory, use --ignore.")
      .endLine();
}

static void putKernel(Terminal &Out, const VerifiedKernel &Kernel, bool NamesFile) {
  Out.put(NamesFile ? Kernel.File + ": " : "");
  Out.put(abbreviate(Kernel.Name, 160), Ink::Bold).endLine();
  if (Kernel.Predicted) {
    putLabel(Out, "predicted").put(withInterval(*Kernel.Predicted));
    Out.put(Kernel.EditFound ? " for: " : " for its best fix: ").put(join(Kernel.Advice, "; "));
    Out.endLine();
  }
  if (Kernel.Achieved) {
    putLabel(Out, "achieved").put(withInterval(*Kernel.Achieved), Ink::Gain);
    Out.put(
        fmt::format(": from {} to {}", formatTime(*Kernel.BeforeUs), formatTime(*Kernel.AfterUs)));
    Out.endLine();
  }
  if (Kernel.Agreement)
    putOutputs(Out, Kernel);
  if (const std::optional<LaunchShape> &Launch = Kernel.Launch) {
    putLabel(Out, "launch");
    Out.put(
        fmt::format("{} blocks of {} threads", toString(Launch->Grid), toString(Launch->Block)));
    if (Launch->DynamicSharedBytes > 0)
      Out.put(fmt::format(", with {} bytes of shared memory", Launch->DynamicSharedBytes));
    Out.endLine();
  }
  putChecks(Out, Kernel);
  if (Kernel.Checks.empty())
    for (const std::string_view Line : linesOf(Kernel.Failure))
      putLabel(Out, "not run").put(Line, Ink::Warning).endLine();
}

std::string textOf(const Verification &Result, Colour Style) {
  Terminal Out(Style);
  const bool HasSeveralFiles = std::ranges::any_of(
      Result.Kernels, [&](const auto &Each) { return Each.File != Result.Kernels[0].File; });
  for (const VerifiedKernel &Kernel : Result.Kernels)
    putKernel(Out, Kernel, HasSeveralFiles);
  for (const Note &Remark : Result.Notes)
    Out.put("note: ", Ink::Remark).put(Remark.Message).endLine();
  return Out.text();
}

} // namespace gpuopt
