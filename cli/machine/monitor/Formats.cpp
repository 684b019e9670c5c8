#include "cli/machine/monitor/Formats.h"

#include "report/UserText.h"

#include <fmt/core.h>

#include <cstring>
#include <functional>
#include <iomanip>
#include <sstream>

namespace gpuopt::monitoring {

static std::string indexOf(const Row &Of) {
  return Of.Gpu.Index ? std::to_string(*Of.Gpu.Index) : "";
}

static std::string tableRow(std::string_view Label, const Row &Of) {
  std::string Line = fmt::format("{:<5}", Label);
  for (const Column &Each : Columns)
    if (const std::optional<double> Value = Of.Of.*Each.Field; Each.Heading)
      Line += fmt::format("  {:>{}}", Value ? fmt::format("{:.0f}", *Value) : "-",
                          std::strlen(Each.Heading));
  return Line + (Of.Gpu.Name.empty() ? "" : "  " + printable(Of.Gpu.Name)) + "\n";
}

std::string table(const Reading &Now) {
  std::string Text = Now.Time + "\nGPU  ";
  for (const Column &Each : Columns)
    if (Each.Heading)
      Text += fmt::format("  {}", Each.Heading);
  Text += "  Name\n";
  for (const Row &Gpu : Now.Gpus)
    Text += tableRow(indexOf(Gpu), Gpu);
  return Text + tableRow("total", Now.All);
}

std::string csvHeader() {
  std::string Line = "time,gpu,uuid,name";
  for (const Column &Each : Columns)
    Line += fmt::format(",{}", Each.Key);
  return Line + "\n";
}

static std::string csvRow(const Reading &Now, std::string_view Label, const Row &Of) {
  std::string Line =
      fmt::format("{},{},{},{}", Now.Time, Label, csvCell(Of.Gpu.Uuid), csvCell(Of.Gpu.Name));
  for (const Column &Each : Columns)
    Line += Of.Of.*Each.Field ? fmt::format(",{}", *(Of.Of.*Each.Field)) : ",";
  return Line + "\n";
}

std::string csvRows(const Reading &Now) {
  std::string Text;
  for (const Row &Gpu : Now.Gpus)
    Text += csvRow(Now, indexOf(Gpu), Gpu);
  return Text + csvRow(Now, "total", Now.All);
}

static std::string label(const char *Name, std::string_view Value) {
  std::ostringstream Text;
  Text << Name << '=' << std::quoted(printable(Value));
  return Text.str();
}

/// Newer releases of dcgm-exporter write the name in lower case.
static std::string hostLabels(const std::string &Host) {
  return label("Hostname", Host) + "," + label("hostname", Host);
}

static std::string labelsOf(const Row &Of, const std::string &Host) {
  const nvml::Identity &Gpu = Of.Gpu;
  return fmt::format("{},{},{},{},{},{}", label("gpu", indexOf(Of)), label("UUID", Gpu.Uuid),
                     label("pci_bus_id", Gpu.PciBus),
                     label("device", Gpu.Minor ? fmt::format("nvidia{}", *Gpu.Minor) : ""),
                     label("modelName", Gpu.Name), hostLabels(Host));
}

/// Nothing at all if no card has the value.
static std::string gauge(std::string_view Name, std::string_view Help, const std::string &Lines) {
  return Lines.empty() ? ""
                       : fmt::format("# HELP {0} {1}.\n# TYPE {0} gauge\n{2}", Name, Help, Lines);
}

/// Despite its name, DCGM's is a ratio, and leaves out what the driver reserves.
static std::optional<double> usedRatio(const Values &Of) {
  const double Usable = Of.UsedMiB.value_or(0) + Of.FreeMiB.value_or(0);
  return Usable > 0 ? std::optional(*Of.UsedMiB / Usable) : std::nullopt;
}

std::string metrics(const Reading &Now, const std::string &Host) {
  const auto OfEachCard = [&](const char *Name, const char *Help, auto Read) {
    std::string Lines;
    for (const Row &Gpu : Now.Gpus)
      if (const std::optional<double> Value = std::invoke(Read, Gpu.Of))
        Lines += fmt::format("{}{{{}}} {}\n", Name, labelsOf(Gpu, Host), *Value);
    return gauge(Name, Help, Lines);
  };
  std::string Text;
  for (const Column &Each : Columns)
    if (Each.Metric)
      Text += OfEachCard(Each.Metric, Each.Help, Each.Field);
  Text += OfEachCard("DCGM_FI_DEV_FB_USED_PERCENT", "Memory in use, from 0 to 1", usedRatio);
  // Under DCGM's names, totals would count twice in a dashboard's sums.
  for (const Column &Each : Columns)
    if (const std::optional<double> Value = Now.All.Of.*Each.Field) {
      const std::string Name = fmt::format("gpuopt_total_{}", Each.Key);
      Text += gauge(Name, fmt::format("{}, over all GPUs", Each.Help),
                    fmt::format("{}{{{}}} {}\n", Name, hostLabels(Host), *Value));
    }
  return Text;
}

} // namespace gpuopt::monitoring
