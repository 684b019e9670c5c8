#include "cli/Terminal.h"
#include "cli/machine/Commands.h"
#include "cli/machine/monitor/EventLoop.h"
#include "cli/machine/monitor/Formats.h"
#include "model/Cluster.h"
#include "support/Installation.h"
#include "support/Json.h"

#include <fmt/core.h>
#include <unistd.h>

namespace gpuopt {
using namespace monitoring;

static std::vector<nvml::Card> readableCards() {
  if (const std::optional<std::string> Reason = nvml::whyUnavailable())
    throw Error(*Reason);
  std::vector<nvml::Card> Cards = nvml::Card::all();
  if (Cards.empty())
    throw Error("NVML finds no GPU that it may read. Run gpuopt doctor to learn why");
  return Cards;
}

static std::string rendered(const Reading &Now, const std::string &Format, bool IsFirst) {
  if (Format == "json")
    return toJson(Now) + "\n";
  if (Format == "csv")
    return (IsFirst ? csvHeader() : "") + csvRows(Now);
  return (IsFirst ? "" : "\n") + table(Now);
}

/// Draws each table over the last. Lines are cut, not wrapped, so that their number is known.
static std::string redrawn(const Reading &Now, bool IsFirst) {
  const std::string Text = table(Now);
  const std::string Back = fmt::format("\r\033[{}A\033[J", std::ranges::count(Text, '\n'));
  return (IsFirst ? "" : Back) + "\033[?7l" + Text + "\033[?7h";
}

int monitor(const MonitorArguments &Arguments) {
  if (!(Arguments.IntervalSeconds >= 0.01 && Arguments.IntervalSeconds <= 86400))
    throw Error("--interval must be from 0.01 to 86400 seconds");
  if (Arguments.Count == 0U)
    throw Error("--count must be 1 or more");
  const std::vector<nvml::Card> Cards = readableCards();
  EventLoop Loop;
  if (Arguments.Listen) {
    const std::string Bound = Loop.serve(
        *Arguments.Listen, [&, Host = hostName()] { return metrics(takeReading(Cards), Host); });
    print(stderr, fmt::format("gpuopt: serving http://{}/metrics\n", Bound));
  }
  const bool Prints = !Arguments.Listen || !Arguments.Format.empty();
  const bool Redraws = (Arguments.Format.empty() || Arguments.Format == "text") &&
                       isatty(STDOUT_FILENO) != 0 && environmentVariable("TERM") != "dumb";
  uint64_t Taken = 0;
  Loop.run(Seconds(Arguments.IntervalSeconds), [&] {
    if (Prints)
      print(stdout, Redraws ? redrawn(takeReading(Cards), Taken == 0)
                            : rendered(takeReading(Cards), Arguments.Format, Taken == 0));
    return ++Taken != Arguments.Count;
  });
  return 0;
}

} // namespace gpuopt
