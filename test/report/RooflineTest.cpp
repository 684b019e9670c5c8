#include "report/RooflinePlot.h"
#include "report/Views.h"
#include "test/report/Samples.h"

#include <gmock/gmock.h>

#include <cmath>

namespace gpuopt {
namespace {
using testing::HasSubstr;
using testing::Not;

/// The strokes or pins whose class starts with Class.
template <class Shape>
std::vector<Shape> ofClass(std::vector<Shape> Shapes, std::string_view Class) {
  std::erase_if(Shapes, [&](const Shape &Each) { return !Each.Class.starts_with(Class); });
  return Shapes;
}

/// How far Where lies above the roof, in pixels.
double heightOver(const Drawing &Plot, const std::string &Roof, Point Where) {
  const std::vector<Point> Ends = ofClass(Plot.Roofs.Strokes, "roof of-" + Roof).at(0).Points;
  return std::lerp(Ends[0].Y, Ends[1].Y, (Where.X - Ends[0].X) / (Ends[1].X - Ends[0].X)) - Where.Y;
}

Analysis oneKernelAt(const char *Level, double Intensity, double Gops) {
  Analysis Results = crowdedSample(1);
  Results.Kernels[0].Roof = {
      .Bound = Level, .GopsPerSecond = Gops, .Levels = {{.Level = Level, .Intensity = Intensity}}};
  Results.Kernels[0].FixedRoof.reset();
  return Results;
}

TEST(RooflinePlot, DrawsEveryRoofPointAndArrow) {
  const Drawing Plot = rooflinePlot(measuredSample()).value();
  EXPECT_EQ(ofClass(Plot.Roofs.Strokes, "roof").size(), 3U + 5U);
  ASSERT_EQ(Plot.Kernels.size(), 2U);
  for (const KernelLayer &Kernel : Plot.Kernels) {
    EXPECT_EQ(ofClass(Kernel.Pins, "point").size(), 3U);
    EXPECT_EQ(ofClass(Kernel.Strokes, "arrow").size(), 1U);
  }
  EXPECT_THAT(Plot.Kernels[1].Description, HasSubstr("With its fixes: 12.5x"));
}

TEST(RooflinePlot, PutsAKernelAtFullBandwidthOnItsSlope) {
  const Drawing Plot = rooflinePlot(oneKernelAt("dram", 0.5, 1500)).value();
  EXPECT_NEAR(heightOver(Plot, "dram", ofClass(Plot.Kernels[0].Pins, "point").at(0).At), 0, 1e-6);
}

TEST(RooflinePlot, PointsAtWhereTheFixedKernelWasCounted) {
  Analysis Results = oneKernelAt("l2", 0.1, 275);
  const auto Arrow = [&] {
    return ofClass(rooflinePlot(Results).value().Kernels[0].Strokes, "arrow").at(0).Points;
  };
  EXPECT_EQ(Arrow()[0].X, Arrow()[1].X) << "only the speedup is known";
  EXPECT_NEAR(heightOver(rooflinePlot(Results).value(), "l2", Arrow()[1]), 0, 1e-6);

  Results.Kernels[0].FixedRoof = oneKernelAt("l2", 10, 60000).Kernels[0].Roof;
  EXPECT_GT(Arrow()[1].X, Arrow()[0].X + 100);
  EXPECT_NEAR(heightOver(rooflinePlot(Results).value(), "fp32", Arrow()[1]), 0, 1e-6);
}

TEST(RooflinePlot, StressesTheRoofThatBindsAndDrawsThatOfIssue) {
  EXPECT_EQ(
      ofClass(rooflinePlot(measuredSample()).value().Roofs.Strokes, "roof of-l2 binds").size(), 1U);
  for (const std::string Bound : {"issue", "special"}) {
    Analysis Results = oneKernelAt("dram", 10, 880);
    Results.Kernels[0].Roof->Bound = Bound;
    Results.Kernels[0].Roof->Utilisation = 0.88;
    const Drawing Plot = rooflinePlot(Results).value();
    const Point Bar = ofClass(Plot.Kernels[0].Strokes, "ceiling").at(0).Points[0];
    EXPECT_NEAR(heightOver(Plot, Bound + " binds", Bar), 0, 1e-6);
    EXPECT_NEAR(heightOver(Plot, Bound, ofClass(Plot.Kernels[0].Pins, "point").at(0).At), -4, 4);
    EXPECT_THAT(rooflineSvg(Results), HasSubstr(Bound + " 1 Top/s"));
  }
}

TEST(RooflinePlot, MarksEachStepOfATuningAtItsGain) {
  Analysis Results = oneKernelAt("l2", 0.1, 100);
  const Speedup Half{2, 2, 2}, Whole{4, 4, 4};
  Results.Kernels[0].Tuning = {
      .Gain = Whole, .Steps = {{.Gain = Half}, {.Gain = Whole}}, .Candidates = 2};
  const KernelLayer Kernel = rooflinePlot(Results).value().Kernels[0];
  const std::vector<Point> Arrow = ofClass(Kernel.Strokes, "arrow").at(0).Points;
  const std::vector<Pin> Steps = ofClass(Kernel.Pins, "step");
  ASSERT_EQ(Steps.size(), 2U);
  EXPECT_NEAR(Steps[0].At.Y, (Arrow[0].Y + Arrow[1].Y) / 2, 1e-6);
  EXPECT_EQ(Steps[1].Captions.at(0).Text, "2");
}

TEST(RooflinePlot, SkipsFiguresThatHaveNoLogarithm) {
  Analysis Results = crowdedSample(3);
  Results.Peaks = Ceilings{.Dram = 0, .L2 = INFINITY, .Fp32 = -1};
  Results.Kernels[0].Roof->GopsPerSecond = 0;
  Results.Kernels[1].Roof->Levels[0].Intensity = 0;
  Results.Kernels[1].Roof->Levels[1].Intensity.reset();
  Results.Kernels[2].Findings[0].Gain->Value = 0;
  const Drawing Plot = rooflinePlot(Results).value();
  ASSERT_EQ(Plot.Kernels.size(), 2U);
  EXPECT_EQ(ofClass(Plot.Kernels[0].Pins, "point").size(), 1U);
  EXPECT_TRUE(ofClass(Plot.Kernels[1].Strokes, "arrow").empty());
  EXPECT_THAT(rooflineSvg(Results), testing::AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
}

TEST(RooflinePlot, SaysWhyThereIsNone) {
  for (const auto View : {rooflineSvg, rooflinePdf})
    EXPECT_THAT([&] { View(staticSample()); },
                testing::ThrowsMessage<Error>(HasSubstr("no kernel has counts")));
}

TEST(RooflinePdf, EmbedsOnlyThePartOfItsFontThatItUses) {
  Analysis Results = measuredSample();
  Results.Kernels[0].Name = "größe)\\行\U0001F600\xff";
  const std::string Pdf = rooflinePdf(Results);
  EXPECT_TRUE(Pdf.starts_with("%PDF-") && Pdf.ends_with("%%EOF\n"));
  EXPECT_NE(Pdf.find("/FontFile2"), Pdf.npos);
  EXPECT_LT(Pdf.size(), 150'000U);
}

TEST(LabelLayout, KeepsLabelsOfOnePointApartUntilThereIsNoRoom) {
  LabelLayout Labels({0, 0, 400, 300});
  std::vector<Box> Placed{Box::around({20, 150}, 10, 10)};
  Labels.reserve(Placed[0]);
  while (const std::optional<Box> Next = Labels.place({20, 150}, 100, 15)) {
    EXPECT_TRUE(Next->Left >= 0 && Next->Top >= 0 && Next->Right <= 400 && Next->Bottom <= 300);
    for (const Box &Earlier : Placed)
      ASSERT_FALSE(Next->overlaps(Earlier));
    Placed.push_back(*Next);
  }
  EXPECT_GT(Placed.size(), 8U);
}

} // namespace
} // namespace gpuopt
