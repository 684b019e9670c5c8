gpuopt_library(lint
  Baseline.cpp Budgets.cpp Changes.cpp CommandLine.cpp Config.cpp FileChecker.cpp Grader.cpp Lint.cpp
  Names.cpp Paths.cpp Selection.cpp
  USES gpuopt_commands CLI11::CLI11)
target_include_directories(gpuopt_lint SYSTEM PRIVATE ${GPUOPT_TOML_INCLUDE})
