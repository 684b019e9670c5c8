/// The wording that the views share. It holds the user's bytes: each view makes them safe.
#pragma once

#include "report/Ranking.h"
#include "report/Terminal.h"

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

/// "4 KiB" and What, or nothing for no bytes.
std::string ifAny(uint64_t Bytes, std::string_view What);

std::vector<Row> withoutEmpty(std::vector<Row> Rows);

std::string shortName(const KernelReport &Kernel, size_t MaxBytes = 80);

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
std::string describe(Outputs Agreement);

/// "2.00x", or "2.00x (modelled)".
std::string briefGain(const Speedup &Gain);

/// What NVIDIA's name for it means.
std::string describeStallReason(const std::string &Reason);

/// A finding that a fix of several steps mends, with its own gain. Empty if it is the whole fix.
std::string describePart(const KernelFix &Whole, const Finding &Part);

/// How it failed or why it has no edit, its stalls, and the other lines and kernels that it mends.
std::vector<Row> findingRows(const RankedFinding &Entry);

/// The lines of the edit's diff, or the first of a very long one.
std::vector<std::string> diffLines(const SourceEdit &Edit, size_t MostLines = 100);
enum class DiffLine : uint8_t { Heading, Context, Removed, Added };
constexpr auto namesOf(DiffLine) { return std::array{"heading", "context", "removed", "added"}; }
DiffLine kindOfDiffLine(std::string_view Line);
Ink inkOfDiffLine(std::string_view Line);
/// The finding's line with a caret under its column, as Clang shows it.
void putSource(Terminal &Out, const Finding &Found);

std::vector<Row> cardRows(const Analysis &Results);

} // namespace gpuopt
