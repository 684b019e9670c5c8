// Checks right and wrong edits through the real worker: on a GPU, or else on a stand-in for one.
#include "engine/checks/Thorough.h"
#include "runtime/cuda/DeviceInfo.h"
#include "support/Json.h"

#include <gmock/gmock.h>

#include <cfloat>
#include <cstring>
#include <random>

namespace gpuopt {
namespace embedded {
extern const std::string_view Edits;
} // namespace embedded

namespace {
using testing::HasSubstr;

class Checks : public testing::Test {
protected:
  static constexpr uint64_t In = 0x7000'0000'0200;
  static constexpr uint64_t Out = 0x7000'8000'0000;

  static Replayer &worker() {
    if (whyNoGpu())
      setenv("LD_LIBRARY_PATH", GPUOPT_BINARY_DIR "/test/checks/standin", 1);
    static Replayer Shared("");
    return Shared;
  }

  /// Each input is what Make gives for its index and a random number between 0 and 1.
  void capture(
      const std::string &Symbol, int Count,
      const std::function<double(int, double)> &Make = [](int, double X) { return X; }) {
    makeFolders(Folder = Scratch.path() / std::to_string(++Captures));
    std::mt19937 Random(1);
    std::vector<float> Values(Count);
    for (int I = 0; I < Count; ++I)
      Values[I] = static_cast<float>(Make(I, std::uniform_real_distribution()(Random)));
    const uint64_t Bytes = Count * sizeof(float);
    writeFile(Folder / "in", {reinterpret_cast<const char *>(Values.data()), Bytes});
    writeFile(Folder / "out", std::string(Bytes, '\0'));
    writeFile(Folder / "module.ptx", embedded::Edits);
    Capsule Saved{.Symbol = Symbol,
                  .Module = "module.ptx",
                  .Launch = {{(Count + 255U) / 256, 1, 1},
                             {256, 1, 1},
                             Symbol == "scalePlusUnset" ? 1024U : 0},
                  .Regions = {{In, Bytes, "in"}, {Out, Bytes, "out"}}};
    changeArguments(Saved.Arguments, {{0, 8, In},
                                      {8, 8, Out},
                                      {16, 4, static_cast<uint64_t>(Count)},
                                      {20, 4, std::bit_cast<uint32_t>(1.0F)}});
    writeJson(Folder / "capsule.json", Saved);
    Kernel.Load.Folder = Folder;
    Kernel.Load.Buffers = {{.Address = In, .Type = ValueType::Float, .ReadOnly = true},
                           {Out, ValueType::Float, Symbol != "addOn"}};
  }

  EditedImage edit(const std::string &Symbol, FixClass Class) const {
    return {.File = Folder / "module.ptx", .Symbol = Symbol, .Class = Class, .KeepsRange = true};
  }

  Trial trial(const std::string &Symbol, FixClass Class = FixClass::Rounding) {
    const ShapeTrial Result =
        tryShape(worker(), Kernel, Kernel.Load, edit(Symbol, Class), Timing::None);
    if (!Result.Tried)
      throw Error(Result.Check.Message);
    return *Result.Tried;
  }

  std::vector<CheckResult> thorough(const std::string &Symbol) {
    return checkThoroughly(worker(), Kernel, edit(Symbol, FixClass::Rounding),
                           std::chrono::steady_clock::now() + std::chrono::minutes(1));
  }

  /// All the checks, a line each.
  std::string summary(const std::string &Symbol) {
    std::string Text;
    for (const CheckResult &Each : thorough(Symbol))
      Text += Each.Name + " " + std::string(nameOf(Each.Outcome)) + ": " + Each.Message + "\n";
    return Text;
  }

  TemporaryFolder Scratch;
  Path Folder; ///< Of the last capture.
  unsigned Captures = 0;
  KeptLaunch Kernel{.Kernel = {.Arguments = {{"In", KernelArgument::Pointer, 0, 8},
                                             {"Out", KernelArgument::Pointer, 8, 8},
                                             {"N", KernelArgument::Integer, 16, 4},
                                             {"Alpha", KernelArgument::Real, 20, 4}}},
                    .Load = {.AlwaysRestore = true}};
};

TEST_F(Checks, HoldEachClassToItsOwn) {
  capture("scale", 4096);
  EXPECT_EQ(trial("scale", FixClass::Exact).Verdict, Outputs::Identical);
  EXPECT_EQ(trial("scaleRoughly").Verdict, Outputs::Different);
  const Trial Rough = trial("scaleRoughly", FixClass::Approximate);
  EXPECT_EQ(Rough.Verdict, Outputs::Close);
  EXPECT_NEAR(Rough.MaxError.value(), 1.0 / 3000, 1e-6);

  capture("window", 4096);
  EXPECT_EQ(trial("windowBackwards").Verdict, Outputs::Close);
  EXPECT_THAT(trial("windowBackwards", FixClass::Exact).Mismatches.at(0).LikelyCause,
              HasSubstr("rounds differently"));
}

TEST_F(Checks, KeepTheMeaningOfAGivenTolerance) {
  capture("scale", 4096);
  Kernel.Load.ToleranceGiven = true;
  EXPECT_EQ(trial("scaleRoughly").Verdict, Outputs::Close);
  Kernel.Load.Rtol = 1e-4;
  EXPECT_EQ(trial("scaleRoughly").Verdict, Outputs::Different);
  Kernel.Load.Atol = 0.01;
  EXPECT_EQ(trial("scaleRoughly").Verdict, Outputs::Close);
}

TEST_F(Checks, LetNoLargeValuesHideTheRest) {
  capture("scale", 4096, [](int I, double X) { return I % 1000 == 0 ? FLT_MAX / 4 : X; });
  EXPECT_EQ(trial("scaleDroppingOrdinary", FixClass::Approximate).Verdict, Outputs::Different);

  capture("scale", 4096, [](int I, double X) { return I % 100 == 7 ? 1e-9 : 1e6 * (1 + X); });
  const Mismatch Lost = trial("scaleDroppingSmall").Mismatches.at(0);
  EXPECT_EQ(Lost.Buffer, "Out");
  EXPECT_EQ(Lost.Differing, 41U);
  EXPECT_EQ(Lost.Elements, 4096U);
  EXPECT_EQ(Lost.FirstIndex, 7U);
  EXPECT_EQ(Lost.Found, "0");
  EXPECT_NEAR(std::stod(Lost.Expected), 3e-9, 1e-15);
}

TEST_F(Checks, AllowForTheDriftOfEqualTermsAmongRubbishToo) {
  capture("longSum", 4096, [](int, double) { return 0.1; });
  EXPECT_EQ(trial("longSumInParts").Verdict, Outputs::Close);
  EXPECT_THAT(summary("longSumInParts"), Not(HasSubstr("failed")));
}

TEST_F(Checks, AllowForCancellation) {
  capture("window", 16384, [](int, double X) { return X - 0.5; });
  EXPECT_EQ(trial("windowBackwards").Verdict, Outputs::Close);
  EXPECT_EQ(trial("windowShort").Verdict, Outputs::Different);
  // Nothing but rounding is left of any result.
  capture("curvature", 4096, [](int I, double) { return 1 + (I / 777.0); });
  EXPECT_EQ(trial("curvatureBySlopes").Verdict, Outputs::Close);
}

TEST_F(Checks, SeeAWritePastTheEnd) {
  capture("scale", 1000);
  const Mismatch Stray = trial("scaleUnguarded").Mismatches.at(0);
  EXPECT_EQ(Stray.FirstIndex, 1000U);
  EXPECT_EQ(Stray.Differing, 24U);
  EXPECT_THAT(Stray.LikelyCause, HasSubstr("out of bounds"));
}

TEST_F(Checks, PassRightEditsThoroughly) {
  for (const auto &[Original, Edit] : {std::pair{"scale", "scaleInDouble"},
                                       {"window", "windowBackwards"},
                                       {"curvature", "curvatureBySlopes"}}) {
    capture(Original, 4096);
    const std::vector<CheckResult> All = thorough(Edit);
    EXPECT_GE(All.size(), 8U);
    for (const CheckResult &Each : All)
      EXPECT_EQ(Each.Outcome, CheckResult::Passed) << Edit << ": " << Each.Message;
  }
}

TEST_F(Checks, FindWhatTheCapturedInputHides) {
  for (const auto &[Original, Edit, Failure] :
       {std::tuple{"scale", "scaleAbsolute", "other-data failed"},
        {"scale", "scaleClamped", "other-data failed: floats a hundred times"},
        {"addOn", "overwrite", "other-data failed"},
        {"scale", "scaleWithoutAlpha", "other-scalars failed"},
        {"scale", "scaleWholeFours", "other-sizes failed"},
        {"scale", "scaleUnguarded", "other-sizes failed"},
        {"scale", "scalePlusUnset", "unset-memory failed"},
        {"scale", "scaleLookingAhead", "stray-accesses failed"}}) {
    capture(Original, 4096);
    EXPECT_THAT(summary(Edit), HasSubstr(Failure)) << Edit;
  }
}

TEST_F(Checks, CountOnlyInputsThatTheOriginalTakes) {
  capture("root", 4096);
  EXPECT_THAT(summary("rootOfSize"),
              AllOf(HasSubstr("other-data not-run"), HasSubstr("other-data passed"),
                    Not(HasSubstr("failed"))));
  capture("scaleUnguarded", 4096);
  EXPECT_THAT(summary("scale"), AllOf(HasSubstr("other-sizes not-run"),
                                      HasSubstr("passed: N = 2048"), Not(HasSubstr("failed"))));
}

TEST_F(Checks, GoOnWithoutRubbishIfTheOriginalMindsIt) {
  capture("scalePlusUnset", 4096);
  EXPECT_THAT(summary("scalePlusUnset"),
              AllOf(HasSubstr("unset-memory programs-own"), HasSubstr("other-sizes passed"),
                    Not(HasSubstr("failed"))));
}

TEST_F(Checks, LeaveFloatsThatSteerAsTheyAre) {
  capture("scale", 4096);
  Kernel.Load.Buffers[0].FloatsSteer = true;
  EXPECT_THAT(summary("scaleAbsolute"),
              AllOf(HasSubstr("other-data passed"), Not(HasSubstr("failed"))));
}

TEST_F(Checks, TryEachCapturedShape) {
  capture("scale", 1001);
  Kernel.Others = {Kernel.Load};
  capture("scale", 4096);
  const auto Outcome = [&](const EditedImage &Edit) {
    return tryOtherShapes(worker(), Kernel, Edit, Timing::None, CheckDeadline::max()).at(0).Check;
  };
  EditedImage Edit = edit("scaleWholeFours", FixClass::Exact);
  EXPECT_EQ(trial("scaleWholeFours").Verdict, Outputs::Identical);
  EXPECT_EQ(Outcome(Edit).Difference.value().FirstIndex, 1000U);
  Edit.FitsAnySize = false;
  EXPECT_EQ(Outcome(Edit).Outcome, CheckResult::NotRun);
}

TEST_F(Checks, CompareAListInAnyOrder) {
  capture("list", 4096);
  EXPECT_EQ(trial("listWithAWrongItem").Verdict, Outputs::Different);
  EXPECT_THAT(summary("listInAnotherOrder"),
              AllOf(HasSubstr("other-sizes passed: N = 13, leaving out the order"),
                    Not(HasSubstr("failed"))));
}

TEST_F(Checks, TryOtherSizesWhereThePitchIsCompiledIn) {
  capture("square", 256 * 256);
  Capsule Saved = readJson<Capsule>(Folder / "capsule.json");
  changeArguments(Saved.Arguments, {{16, 4, 256}});
  Saved.Launch.Grid[0] = 1;
  writeJson(Folder / "capsule.json", Saved);
  EXPECT_THAT(summary("square"), AllOf(HasSubstr("passed: N = 165"), Not(HasSubstr("failed"))));
  EXPECT_THAT(summary("squareWholeFours"), HasSubstr("other-sizes failed"));
}

TEST_F(Checks, BlameTheProgramForItsOwnFault) {
  capture("scaleLookingAhead", 4096);
  EXPECT_THAT(summary("scaleLookingAhead"),
              AllOf(HasSubstr("stray-accesses programs-own"), Not(HasSubstr("failed"))));
}

} // namespace
} // namespace gpuopt
