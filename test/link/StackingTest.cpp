/// Takes one kernel's steps again on the text that another's have left.
#include "engine/tune/Stacking.h"

#include "toolchain/Patch.h"

#include <gmock/gmock.h>

using namespace gpuopt;
using namespace testing;

namespace {

class Stacking : public Test {
protected:
  Stacking() {
    writeFile(File, "__global__ void dim(float *x) { x[threadIdx.x] *= 0.1; } "
                    "__global__ void lift(float *x) { x[threadIdx.x] += 0.3; }\n");
  }

  TunableKernel inFloat(const std::string &Symbol) {
    TunableKernel Kernel{.About = {.Source = Builds.requestOf(Builds.commandFor(File))}};
    const auto Asked =
        std::make_shared<TransformRequest>(TransformRequest{.Symbol = Symbol, .Everything = true});
    for (const Proposal &Each : parseEdited(Kernel.About, {}, Compilers)->propose(*Asked))
      if (Each.Transform == "compute-in-float" && Each.Refusal.empty() && !Kernel.Won) {
        const Drafts Texts = withEdit({}, Each.Replacements, Each.FileHashes);
        Kernel.Won = {.Result = {.Class = Each.Class, .Edit = editTo(Texts)},
                      .Texts = Texts,
                      .Route = {{Each, Asked}}};
      }
    return Kernel;
  }

  TemporaryFolder Home;
  Path File = canonical(Home.path()) / "both.cu";
  Compiler Tools;
  Compilations Builds{{}, {}};
  Builder Compilers{Builds, Tools};
};

TEST_F(Stacking, GivesTwoEditsOfOneLineAsOne) {
  Winner First = inFloat("_Z3dimPf").Won.value();
  TunableKernel Second = inFloat("_Z4liftPf");
  SourceEdit Merged = *First.Result.Edit;
  ASSERT_FALSE(merge(Merged, *Second.Won.value().Result.Edit));

  shareEdit({&First, &*Second.Won}, takenAgain(Second, First.Texts, Compilers).Texts);
  EXPECT_THAT(changesOf(*First.Result.Edit).at(0).After,
              AllOf(HasSubstr("*= 0.1f;"), HasSubstr("+= 0.3f;")));
  EXPECT_EQ(First.Result.Edit->Diff, Second.Won->Result.Edit->Diff);
  EXPECT_EQ(First.Result.Edit->Class, FixClass::Rounding);

  EXPECT_THAT([&] { takenAgain(Second, First.Texts, Compilers); },
              ThrowsMessage<Error>(HasSubstr("compute-in-float does not fit")));
}

} // namespace
