// made-up-run DIR FILE KERNEL [--twice] [--database]
//
// Writes the recording of a program that launched KERNEL, as FILE does with constants. It
// holds FILE's unit as the plugin would leave it, or else names the database in the working folder.
#include "cli/RunFolder.h"
#include "model/Recording.h"
#include "model/RunLayout.h"
#include "support/Json.h"
#include "toolchain/UnitFinder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

using namespace gpuopt;

static Capsule capsuleOf(const KernelSource &Kernel) {
  const LaunchSite &Site = Kernel.Launches.at(0);
  Capsule Input{.Symbol = Kernel.Symbol,
                .Module = "data",
                .Ordinal = 1,
                .Launch = {Site.Grid.value(), Site.Block.value()}};
  for (const KernelArgument &Each : Kernel.Arguments) {
    uint64_t Value = Site.Values.contains(Each.Name) ? Site.Values.at(Each.Name) : 0;
    if (Each.Kind == KernelArgument::Pointer)
      Value = Input.Regions.emplace_back((Input.Regions.size() + 1) << 32, 16, "data").Address;
    Input.Arguments.resize(Each.Offset + Each.Bytes);
    std::memcpy(&Input.Arguments[Each.Offset], &Value, std::min<size_t>(Each.Bytes, sizeof Value));
  }
  return Input;
}

static void writeProcess(const Path &Folder, Capsule Input, uint32_t Launches) {
  using namespace layout;
  std::string Captures;
  std::string Timeline;
  for (uint32_t Number = 1; Number <= Launches; ++Number) {
    const Path Home = Folder / Capsules / std::to_string(Number);
    makeFolders(Home);
    Input.Ordinal = Number;
    writeFile(Home / CapsuleFile, toJson(Input));
    writeFile(Home / "data", std::string(16, '\0'));
    Captures += journalLine(CapsuleEntry{0, Number, hashOf(toJson(Input))});
    const auto [Grid, Block, SharedBytes] = Input.Launch;
    const uint64_t StartNs = 1000 + uint64_t{200'000} * (Number - 1);
    Event Launch{
        .StartNs = StartNs, .EndNs = StartNs + 150'000, .Correlation = Number, .GridX = Grid[0]};
    std::tie(Launch.GridY, Launch.GridZ) = std::tie(Grid[1], Grid[2]);
    std::tie(Launch.BlockX, Launch.BlockY, Launch.BlockZ) = std::tie(Block[0], Block[1], Block[2]);
    Launch.Check = checksumOf(Launch);
    Timeline.append(reinterpret_cast<const char *>(&Launch), sizeof Launch);
  }
  writeFile(Folder / TimelineFile, Timeline);
  writeFile(Folder / HeaderFile, R"({"format":1,"session":"made-up","command":["app"]})");
  const Device Gpu{.Name = "Stand-in",
                   .Capability = 90,
                   .Multiprocessors = 132,
                   .ThreadsPerMultiprocessor = 2048,
                   .BlocksPerMultiprocessor = 32,
                   .RegistersPerMultiprocessor = 65536,
                   .SharedBytesPerMultiprocessor = 233472};
  writeFile(Folder / JournalFile, journalLine(DeviceEntry{0, Gpu}) +
                                      journalLine(KernelEntry{0, Input.Symbol}) +
                                      journalLine(SelectedEntry{}) + Captures);
}

int main(int Count, char **Words) try {
  const std::vector<std::string> Given(Words + 1, Words + Count);
  Compiler Tools;
  const std::string Unit =
      readFile(Tools
                   .scan({.Directory = ".",
                          .Flags = {"-O3", "-std=c++17"},
                          .Build = {.Source = Given.at(1), .Architecture = "sm_90"}})
                   .get());
  const UnitHeader Header = unpackUnitHeader(Unit, "the unit");
  const auto Kernel = std::ranges::find(Header.Kernels, Given.at(2), [](const KernelSource &Each) {
    return identifierOf(Each.Symbol);
  });
  if (Kernel == Header.Kernels.end())
    throw Error("there is no kernel " + Given[2]);
  const Path Folder = Path(Given[0]) / layout::Processes / "made-up";
  writeProcess(Folder, capsuleOf(*Kernel), 1 + std::ranges::count(Given, "--twice"));
  if (Given.back() == "--database") {
    RunFolder(Given[0]).storeBuild(".");
  } else {
    makeFolders(Folder / layout::Units);
    writeFile(Folder / layout::Units / (hashOf(Unit) + ".unit"), Unit);
  }
  return 0;
} catch (const std::exception &Cause) {
  fmt::print(stderr, "{}\n", Cause.what());
  return 1;
}
