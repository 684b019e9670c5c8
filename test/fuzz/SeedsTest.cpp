/// Runs each fuzz target over its seeds, over damaged copies of them, and over the inputs that
/// once broke it.
#include "model/Basics.h"
#include "support/Files.h"
#include "test/fuzz/Targets.h"

#include <gmock/gmock.h>

#include <random>

namespace gpuopt::fuzz {

static void PrintTo(const Target &Parser, std::ostream *Stream) { *Stream << Parser.Name; }

namespace {

const Path Here = GPUOPT_SOURCE_DIR "/test/fuzz";

std::set<Path> entriesOf(const Path &Folder) {
  std::error_code Missing;
  return {std::filesystem::directory_iterator(Folder, Missing), {}};
}

class Parser : public testing::TestWithParam<Target> {
protected:
  static std::set<Path> inputs(const char *Kind) {
    return entriesOf(Here / Kind / GetParam().Name);
  }

  static void expectReadOrRefused(const std::string &Input) {
    try {
      GetParam().Read(Input);
    } catch (const Error &Refusal) {
      EXPECT_STRNE(Refusal.what(), "");
    } catch (const std::exception &Fault) {
      ADD_FAILURE() << Fault.what() << " for " << testing::PrintToString(Input);
    }
  }
};

TEST_P(Parser, AcceptsItsSeedsAndSurvivesTheirDamage) {
  ASSERT_THAT(inputs("seeds"), testing::Not(testing::IsEmpty()));
  std::mt19937 Random(1);
  for (const Path &File : inputs("seeds")) {
    const std::string Seed = readFile(File);
    EXPECT_NO_THROW(GetParam().Read(Seed)) << File;
    for (unsigned Round = 0; Round < 60; ++Round) {
      const size_t At = Random() % Seed.size();
      std::string Flipped = Seed;
      Flipped[At] ^= 1 << Random() % 8;
      expectReadOrRefused(Flipped);
      expectReadOrRefused(Seed.substr(0, At));
      expectReadOrRefused(std::string(Seed).erase(At, Random() % 16));
    }
  }
  for (const Path &File : inputs("faults"))
    expectReadOrRefused(readFile(File));
}

INSTANTIATE_TEST_SUITE_P(Each, Parser, testing::ValuesIn(targets().begin(), targets().end()));

TEST(FuzzTargets, ExistForEachFolderOfInputs) {
  for (const char *Kind : {"seeds", "faults"})
    for (const Path &Folder : entriesOf(Here / Kind))
      EXPECT_EQ(std::ranges::count(targets(), Folder.filename().string(), &Target::Name), 1)
          << Folder;
}

} // namespace
} // namespace gpuopt::fuzz
