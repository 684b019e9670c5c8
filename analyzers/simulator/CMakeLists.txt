file(GLOB simulator_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(simulator ${simulator_sources} USES gpuopt_analyzers)
