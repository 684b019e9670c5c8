option(GPUOPT_FUZZ "Build the libFuzzer program gpuopt-fuzz, with ASan and UBSan" OFF)

set(parsers gpuopt_ptx gpuopt_lint gpuopt_machine gpuopt_record gpuopt_simulator)
gpuopt_unit_test(readers ReadersTest.cpp SeedsTest.cpp Targets.cpp USES ${parsers})

if(NOT GPUOPT_FUZZ)
  return()
endif()

# The parsers are compiled again with instrumentation. The rest comes from the ordinary libraries.
set(instrumented
  clang_plugin/counted/Instrumenter analyzers/Ptx
  analyzers/simulator/Costs analyzers/simulator/Flow analyzers/simulator/Merging
  analyzers/simulator/Operations analyzers/simulator/Program
  toolchain/ClangCommand toolchain/CompileCommands toolchain/Flags
  toolchain/NvccCommand toolchain/NvccOptions toolchain/Translate
  toolchain/Translation toolchain/Words cli/lint/Baseline cli/OutputName
  cli/machine/makefile/LineInfo cli/machine/makefile/Outline cli/machine/makefile/Script
  cli/machine/starlight/Job
  model/Json model/Power model/Recording model/RunLayout support/Symbols model/Unit
  rules/NoLint support/Cubin)
list(TRANSFORM instrumented REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
add_executable(gpuopt-fuzz Fuzzer.cpp Targets.cpp ${instrumented})
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(gpuopt-fuzz PRIVATE ${sanitizers} -O0 -gline-tables-only)
target_compile_definitions(gpuopt-fuzz PRIVATE _GLIBCXX_ASSERTIONS
                                               GPUOPT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(gpuopt-fuzz SYSTEM PRIVATE ${GPUOPT_XXHASH_INCLUDE})
target_precompile_headers(gpuopt-fuzz PRIVATE ${GPUOPT_COMMON_HEADERS})
target_link_options(gpuopt-fuzz PRIVATE ${sanitizers})
target_link_libraries(gpuopt-fuzz PRIVATE ${parsers})
