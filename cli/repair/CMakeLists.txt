gpuopt_library(repair
  Choice.cpp CommandLine.cpp Comparison.cpp Compilations.cpp DeviceLink.cpp Diff.cpp Fix.cpp
  Json.cpp Prediction.cpp Rebuild.cpp SourceWriter.cpp StoredRun.cpp Verify.cpp VerifyView.cpp
  USES gpuopt_commands gpuopt_estimate gpuopt_lint CLI11::CLI11)
