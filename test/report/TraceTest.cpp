#include "model/Recording.h"
#include "model/RunLayout.h"
#include "report/TraceView.h"
#include "support/Json.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {
using namespace layout;
using testing::HasSubstr;

constexpr uint64_t Epoch = 1'700'000'000'000'000'000;

Path record(const Path &Folder, unsigned Rank, std::vector<Event> Events) {
  makeFolders(Folder);
  writeJson(Folder / HeaderFile, Header{.Format = RunFormat, .Command = {"./app"}, .Rank = Rank});
  writeFile(Folder / JournalFile, journalLine(KernelEntry{.Symbol = "a\"b\\\n"}) +
                                      journalLine(PauseEntry{Epoch + 9000, Epoch + 9500}));
  std::string Timeline;
  for (Event &Work : Events) {
    Work.Check = checksumOf(Work);
    Timeline.append(reinterpret_cast<const char *>(&Work), sizeof Work);
  }
  writeFile(Folder / TimelineFile, Timeline);
  return Folder;
}

TEST(TraceView, KeepsNanosecondsAndGivesOverlapsTheirOwnTrack) {
  const TemporaryFolder Run;
  const std::string Trace = traceReport(
      {record(Run.path() / "b", 1,
              {{Epoch + 7, Epoch + 8, 64, 0, 0, 7, 0, 0, 0, 0, 0, 0, EventKind::CopyToHost}}),
       record(Run.path() / "a", 0,
              {{Epoch + 3001, Epoch + 4000},
               {Epoch, Epoch + 3001},
               {Epoch + 2000, Epoch + 3500},
               {}})});
  for (
      const char *Part :
      {R"("pid":1,"tid":0,"args":{"name":"rank 0, a, ./app"})",
       R"("pid":1,"tid":2,"ts":0.000,"dur":3.001,"cat":"kernel","name":"a\"b\\<U+000A>")",
       R"("pid":1,"tid":3,"ts":2.000,"dur":1.500)", R"("pid":1,"tid":2,"ts":3.001,"dur":0.999)",
       R"("ts":9.000,"dur":0.500,"cat":"gpuopt")", R"({"name":"GPU 0 stream 7"})",
       R"("pid":5,"tid":6,"ts":0.007,"dur":0.001,"cat":"copy","name":"copy to host","args":{"bytes":64,"pageable":false})"})
    EXPECT_THAT(Trace, HasSubstr(Part));
  EXPECT_THAT(Trace, testing::Not(HasSubstr(R"("dur":0.000)"))) << "CUPTI gave it no time";
}

TEST(TraceView, RefusesAnEventOfAnUnknownKernel) {
  const TemporaryFolder Run;
  EXPECT_THAT(
      [&] { traceReport({record(Run.path(), 0, {{.StartNs = 1, .EndNs = 2, .Kernel = 3}})}); },
      testing::ThrowsMessage<Error>(HasSubstr("timeline.bin is damaged")));
}

} // namespace
} // namespace gpuopt
