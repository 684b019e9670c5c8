#include "report/Views.h"
#include "test/report/Samples.h"

#include <gtest/gtest.h>

#include <climits>
#include <set>

namespace gpuopt {
namespace {

/// What follows each Prefix, up to End.
std::vector<std::string> valuesAfter(const std::string &Page, const std::string &Prefix,
                                     char End = '"') {
  std::vector<std::string> Values;
  for (size_t At = Page.find(Prefix); At != std::string::npos; At = Page.find(Prefix, At)) {
    At += Prefix.size();
    Values.push_back(Page.substr(At, Page.find(End, At) - At));
  }
  return Values;
}

size_t occurrences(const std::string &Page, const std::string &Text) {
  return valuesAfter(Page, Text).size();
}

std::string bodyOf(const Analysis &Results) {
  const std::string Page = htmlReport(Results);
  return Page.substr(Page.find("<body>"), Page.find("<footer>") - Page.find("<body>"));
}

TEST(HtmlView, PutsTheBestFixFirst) {
  const std::string Page = bodyOf(fullSample());
  size_t Position = 0;
  for (const char *Next : {"<h1>2 fixes",
                           "1.67x",
                           "choose the column",
                           "<mark>left</mark>",
                           "\"removed\">-  const int x",
                           "risk: the grid must",
                           "32 sectors</b>",
                           "4 sectors</b>",
                           "+float4 v;",
                           "1.16x",
                           "then unroll the loop",
                           "12.5x",
                           "assumes in and out never overlap",
                           "alone gains 12.0x",
                           "cudaMallocHost",
                           "not worth fixing",
                           "write 0.5f",
                           "without a figure",
                           "pad tile",
                           "1 wavefront</b>",
                           "<h2>Roofline",
                           "copies <b>26%",
                           "<h2>Kernels",
                           "(+/-0.4%)",
                           "1.31x",
                           "add.cu:7</b> has 91%",
                           "201 M",
                           "waiting for global",
                           "util.h",
                           "412 W",
                           "6.6 J",
                           "1410 MHz",
                           "to device, pageable",
                           "rank 1, node2",
                           "<h2>Card"}) {
    Position = Page.find(Next, Position);
    ASSERT_NE(Position, std::string::npos) << Next;
  }
}

TEST(HtmlView, DrawsABoxForEachSectorAndASlabForEachWord) {
  const std::string Page = bodyOf(fullSample());
  const auto ShapesIn = [&](const std::string &Class) {
    std::vector<size_t> Counts;
    for (const std::string &Path : valuesAfter(Page, Class + "\" d=\""))
      Counts.push_back(occurrences(Path, "M"));
    return Counts;
  };
  EXPECT_EQ(ShapesIn("boxes"), (std::vector<size_t>{32, 4, 32, 32}));
  EXPECT_EQ(ShapesIn("links"), (std::vector<size_t>{32, 32, 32, 32}));
  const std::vector<std::string> Used = valuesAfter(Page, "used\" d=\"");
  EXPECT_EQ(occurrences(Used.at(0), "v4h"), 32U) << "an eighth of each sector";
  EXPECT_EQ(occurrences(Used.at(1), "v32h"), 4U) << "all of each";
  EXPECT_EQ(occurrences(Used.at(2), "M1 "), 32U) << "all words in the first bank";
  EXPECT_EQ(occurrences(Used.at(3), "M1 "), 1U);
}

TEST(HtmlView, DrawsOnlyTheLanesOfADamagedPictureThatMakeSense) {
  Analysis Results = staticSample();
  for (const char *Space : {"global", "shared"}) {
    Results.Kernels[0].Findings[0].Warp = {Space, {{-7, INT64_MAX, 64, -1}, UINT_MAX}, LaneMap{}};
    EXPECT_EQ(occurrences(valuesAfter(bodyOf(Results), "links\" d=\"").at(0), "M"), 1U);
  }
}

TEST(HtmlView, ShowsAKernelThatHasCountsButNoSource) {
  Analysis Results = measuredSample();
  Results.Kernels = {{.Symbol = "gemm",
                      .Operations = Counts{.Fp32 = 5000, .From = Basis::Hardware},
                      .Roof = Results.Kernels[0].Roof}};
  const std::string Page = bodyOf(Results);
  EXPECT_EQ(occurrences(Page, "5 k FP32 (hardware)"), 1U);
  EXPECT_EQ(occurrences(Page, "class=\"plotted"), 1U);
  EXPECT_EQ(occurrences(Page, "class=\"finding") + occurrences(Page, "<table"), 0U);
}

TEST(HtmlView, LinksOnlyWithinItself) {
  Analysis Results = crowdedSample(500);
  Results.Kernels[0] = fullSample().Kernels[0];
  Results.Kernels[0].BestLaunch = Results.Kernels[0].Findings[0].Alternatives[0];
  Results.Program = fullSample().Program;
  const std::string Page = bodyOf(Results);
  const std::vector<std::string> Ids = valuesAfter(Page, " id=\"");
  const std::set<std::string> Anchors(Ids.begin(), Ids.end());
  EXPECT_EQ(Anchors.size(), Ids.size());
  const std::vector<std::string> Links = valuesAfter(Page, "href=\"");
  EXPECT_GT(Links.size(), 1000U);
  for (const std::string &Link : Links)
    ASSERT_TRUE(Link.starts_with("data:text/x-diff,") ||
                (Link.starts_with('#') && Anchors.contains(Link.substr(1))))
        << Link;
  for (const char *Outside : {"src=", "@import"})
    EXPECT_EQ(occurrences(htmlReport(Results), Outside), 0U) << Outside;
  EXPECT_EQ(occurrences(Page, "url("), occurrences(Page, "url(#"));
}

TEST(HtmlView, HandsOverAllOfALongPatch) {
  Analysis Results = fullSample();
  Results.Kernels[0].Findings[0].Edit->Diff = "+" + std::string(9000, 'x') + "\r\n";
  EXPECT_EQ(valuesAfter(bodyOf(Results), "data:text/x-diff,").at(0),
            "%2B" + std::string(9000, 'x') + "%0D%0A");
}

TEST(HtmlView, KeepsUsersTextAsText) {
  const std::string Hostile = "\"'><evil>&{style}\xff";
  Analysis Results = measuredSample();
  KernelReport &Kernel = Results.Kernels[0];
  Finding &Found = Kernel.Findings[0];
  for (std::string *Field :
       {&Kernel.Name, &Kernel.File, &Kernel.Roof->Bound, &Kernel.Roof->Operations,
        &Kernel.Roof->Levels[0].Level, &Found.Rule, &Found.Where.File, &Found.SourceLine,
        &Found.Message, &Found.Advice, &Found.Gain->Assumes, &Found.Related[0].File,
        &Found.Alternatives[1].Failure, &Results.Notes[0].Code, &Results.Notes[0].Message,
        &Results.Version, &Results.Gpu->Name, &Results.Program->Command[0]})
    *Field = Hostile;
  const std::string Page = bodyOf(Results);
  for (const char *Raw : {"<evil", "\"'", "\xff"})
    EXPECT_EQ(occurrences(Page, Raw), 0U) << Raw;
  EXPECT_GT(occurrences(Page, "&#34;&#39;&#62;&#60;evil&#62;&#38;{style}"), 17U);
}

TEST(HtmlView, AbbreviatesHugeNames) {
  Analysis Results = measuredSample();
  Results.Kernels[0].Name = Results.Notes[0].Message = std::string(500'000, '<');
  EXPECT_LT(bodyOf(Results).size(), 200'000U);
}

TEST(HtmlView, HasNoPlotOrCardWithoutMeasurements) {
  for (const Analysis &Results : {staticSample(), Analysis{}})
    for (const char *Absent : {"<svg", "<h2>Card", " us"})
      EXPECT_EQ(occurrences(bodyOf(Results), Absent), 0U);
}

} // namespace
} // namespace gpuopt
