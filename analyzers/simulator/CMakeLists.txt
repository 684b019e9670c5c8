file(GLOB simulator_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(simulator ${simulator_sources} USES gpuopt_analyzers)
# Tests run whole kernels in it, which takes ten times as long without optimisation.
if(NOT CMAKE_BUILD_TYPE MATCHES "^(Rel|MinSize)")
  set_source_files_properties(Block.cpp Memory.cpp Operations.cpp PROPERTIES COMPILE_OPTIONS -O1
                              SKIP_PRECOMPILE_HEADERS ON)
endif()
