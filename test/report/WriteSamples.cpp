// write-samples FOLDER: makes a run folder there for each made-up analysis.
#include "support/Json.h"
#include "test/report/Samples.h"

int main(int Count, char **Words) {
  using namespace gpuopt;
  if (Count != 2)
    return 2;
  for (const auto &[Name, Results] : {std::pair("full", fullSample()),
                                      {"one", crowdedSample(1)},
                                      {"crowd", crowdedSample(500)},
                                      {"static", staticSample()}}) {
    makeFolders(Path(Words[1]) / Name);
    writeJson(Path(Words[1]) / Name / "report.json", Results);
  }
}
