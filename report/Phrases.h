/// The wording that the views share. It holds the user's bytes: each view makes them safe.
#pragma once

#include "report/Ranking.h"

#include <fmt/core.h>

namespace gpuopt {

/// One labelled fact.
struct Row {
  std::string Label;
  std::string Text;
};

/// Joins the parts that are not empty.
std::string join(const std::vector<std::string> &Parts, std::string_view Separator = ", ");

/// Pattern with the formatted value, or nothing if the value is absent.
template <class T, class Formatter>
std::string ifKnown(const std::optional<T> &Value, Formatter Format,
                    fmt::format_string<std::string> Pattern) {
  return Value ? fmt::format(Pattern, Format(*Value)) : "";
}

std::vector<Row> withoutEmpty(std::vector<Row> Rows);

std::string shortName(const KernelReport &Kernel, size_t MaxBytes = 80);

/// Of a long name, the start and the first part in which it differs from the most alike other.
std::string distinctName(const Analysis &Results, const KernelReport &Kernel);
/// "DRAM" for "dram", and the like for the other levels and the kinds of operation.
std::string roofName(std::string_view Key);

/// "file:line:column", without the parts that are unknown.
std::string describe(const Location &Where);
Location locationOf(const KernelReport &Kernel);

/// The interval, the basis and how the outputs agree: "4.11x to 4.17x, timed, outputs identical".
std::string describeEvidence(const Speedup &Gain);

/// The speedup with its evidence and what it assumes.
std::string describe(const Speedup &Gain);
std::string describe(const Alternative &Tried);
std::string describe(const Stall &Waiting);

/// NVIDIA's name for it, and what that means.
std::string describeStallReason(const std::string &Reason);

/// "366 us (+/-0.4%)" or "366 us (modelled)".
std::string describeLaunchTime(const KernelReport &Kernel);
std::string describe(const Roofline &Roof);
std::string describe(const RooflineLevel &Traffic);

/// One sentence on what the analysis came to.
std::string verdict(const Analysis &Results, const Ranking &Findings);

/// How it failed or why it has no edit, its stalls, and the other lines and kernels that it mends.
std::vector<Row> findingRows(const RankedFinding &Entry);

/// The lines of the edit's diff, or the first of a very long one.
std::vector<std::string> diffLines(const SourceEdit &Edit);
enum class DiffLine : uint8_t { Heading, Context, Removed, Added };
constexpr auto namesOf(DiffLine) { return std::array{"heading", "context", "removed", "added"}; }
DiffLine kindOfDiffLine(std::string_view Line);

/// Its verdict, and its costliest lines with what they wait for.
std::vector<Row> summaryRows(const KernelReport &Kernel);
std::vector<Row> kernelRows(const KernelReport &Kernel);
std::vector<Row> cardRows(const Analysis &Results);

} // namespace gpuopt
