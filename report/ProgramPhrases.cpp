#include "report/ProgramPhrases.h"

#include "report/Quantities.h"
#include "report/UserText.h"

#include <algorithm>

namespace gpuopt {

std::vector<Row> programRows(const Analysis &Results) {
  if (!Results.Program)
    return {};
  const ProgramReport &Program = *Results.Program;
  const auto IfSpent = [](double Us, std::string_view Where) {
    return Us > 0 ? fmt::format("{} in {}", formatTime(Us), Where) : "";
  };
  return withoutEmpty(
      {{"program", abbreviate(join(Program.Command, " "), 200)},
       {"card", Results.Gpu ? Results.Gpu->Name : ""},
       {"timed", join({IfSpent(Program.KernelUs, "kernels"), IfSpent(Program.CopyUs, "copies"),
                       ifKnown(Program.SpanUs, formatTime, "{} from first to last")})}});
}

double startUpShare(const ProgramReport &Program) {
  return Program.SpanUs > 0 ? Program.StartUpUs.value_or(0) / *Program.SpanUs : 0;
}

static std::string describe(const TimeShares &Shares, double Whole = 1) {
  return fmt::format("{} in kernels, {} in copies, {} in gaps",
                     formatPercent(Shares.Kernels / Whole), formatPercent(Shares.Copies / Whole),
                     formatPercent(Shares.Gaps / Whole));
}

static std::string describeSteadyState(const ProgramReport &Program) {
  const double StartUp = startUpShare(Program);
  if (!Program.Shares || StartUp <= 0 || StartUp >= 1)
    return "";
  TimeShares Steady = *Program.Shares;
  Steady.Gaps = std::max(Steady.Gaps - StartUp, 0.0);
  return describe(Steady, 1 - StartUp);
}

std::vector<Row> runRows(const ProgramReport &Program) {
  const PowerReport Power = Program.Power.value_or(PowerReport{});
  const auto Joules = [](double Energy) { return formatScaled(Energy, "J"); };
  const std::string Watts = join({ifKnown(Power.MeanWatts, formatNumber, "{} W on average"),
                                  ifKnown(Power.PeakWatts, formatNumber, "{} W at most"),
                                  ifKnown(Power.LimitWatts, formatNumber, "limit {} W")});
  const std::string Samples = "(" + formatCount(Power.Samples, "sample", "samples") + ")";
  return withoutEmpty(
      {{"time", Program.Shares ? describe(*Program.Shares) : ""},
       {"start-up", ifKnown(Program.StartUpUs, formatTime,
                            "{} of those gaps do not recur, as when modules or input are loaded")},
       {"otherwise", describeSteadyState(Program)},
       {"imbalance",
        ifKnown(Program.Imbalance, formatRatio, "the busiest rank's kernels take {} the mean")},
       {"power", Watts.empty() ? "" : Watts + " " + Samples},
       {"energy", ifKnown(Power.Joules, Joules, "{}")},
       {"clocks", join({ifKnown(Power.MeanClockMHz, formatNumber, "{} MHz on average"),
                        ifKnown(Power.LowestClockMHz, formatNumber, "{} MHz at least"),
                        ifKnown(Power.MemoryClockMHz, formatNumber, "memory {} MHz")})},
       {"temperature", ifKnown(Power.PeakCelsius, formatNumber, "{} C at most")}});
}

Table copyTable(const ProgramReport &Program) {
  Table Copies{{"copies", "count", "bytes", "time"}};
  for (const CopyTotal &Total : Program.Copies) {
    std::string Direction = Total.Direction;
    std::ranges::replace(Direction, '-', ' ');
    Copies.Rows.push_back(
        {join({Direction, Total.Pageable ? "pageable" : ""}), std::to_string(Total.Count),
         formatScaled(static_cast<double>(Total.Bytes), "B"), formatTime(Total.TotalUs)});
  }
  return Copies;
}

Table rankTable(const ProgramReport &Program) {
  Table Ranks{{"process", "launches", "kernels", "copies", "first to last"}};
  for (const RankReport &Each : Program.Ranks) {
    // The start of a UUID tells a node's cards apart.
    constexpr size_t UuidStart = 12;
    const std::string Name = join({Each.Rank ? fmt::format("rank {}", *Each.Rank) : "",
                                   abbreviate(Each.Host, 40), Each.Gpu.substr(0, UuidStart)});
    Ranks.Rows.push_back({Name, std::to_string(Each.Launches), formatTime(Each.KernelUs),
                          formatTime(Each.CopyUs), ifKnown(Each.SpanUs, formatTime, "{}")});
  }
  return Ranks;
}

std::string describeSaving(const ProgramAdvice &Change) {
  return fmt::format("at most {} of the time from first to last", formatPercent(Change.Share));
}

} // namespace gpuopt
