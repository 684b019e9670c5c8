#include "engine/search/ReplayEvaluator.h"

#include <fmt/core.h>

#include <cmath>

namespace gpuopt {

std::string describeDifference(const Trial &Race) {
  if (Race.Mismatches.empty())
    return "it changes the kernel's output";
  const Mismatch &First = Race.Mismatches.front();
  return fmt::format("it changes the kernel's output: {} of {} elements of {} differ, and element "
                     "{} is {} in place of {}",
                     First.Differing, First.Elements, First.Buffer, First.FirstIndex, First.Found,
                     First.Expected);
}

Evaluation ReplayEvaluator::race(const Candidate &Built, Precision How) {
  if (Built.Twin && !OfTwins)
    OfTwins = TwinControl();
  const Control &Against = Built.Twin ? *OfTwins : OfEdits;
  if (Built.Twin && Built.Image.CodeHash == Against.Image.value().CodeHash &&
      Built.Image.Image.Launch == Against.Image->Image.Launch)
    return {Evaluation::SameCode, "the compiler makes the same code of it"};
  const Trial Race =
      Replayed.race(Built.Image, Against.Image ? &*Against.Image : nullptr, Built.Class,
                    How == Precision::Screen ? Timing::Rough : Timing::Steady);
  if (Race.Verdict == Outputs::Different)
    return {.State = Evaluation::Wrong, .Failure = describeDifference(Race), .OnlyDiffers = true};
  if (Race.Verdict == Outputs::NotComparable)
    return {Evaluation::Unjudged, "its output cannot be checked, since " + Race.Obstacle};
  // An edit is the very text that the user gets. A twin stands for whatever they may write.
  Speedup Gain = gainIn(Race, std::hypot(Built.Twin ? Built.Twin->Latitude : 0, Against.Mismatch));
  Gain.From = IsUnfaithful || Against.Mismatch > MostMismatch ? Basis::Modelled : Basis::Timed;
  Gain.Assumes = Built.Assumes;
  Gain.Compiler = Built.Twin ? "" : Compiler;
  return {.State = Evaluation::Timed, .Gain = Gain, .Uses = Race.Uses};
}

Evaluation ReplayEvaluator::evaluate(const Candidate &Built, Precision How) {
  try {
    return race(Built, How);
  } catch (const ReplayFailure &Cause) {
    if (Cause.isAboutTheMachine())
      throw;
    return {Cause.isTheTwinsFault() ? Evaluation::Wrong : Evaluation::Rejected, Cause.what()};
  } catch (const Error &Cause) {
    return {Evaluation::Rejected, Cause.what()};
  }
}

} // namespace gpuopt
