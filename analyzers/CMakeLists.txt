file(GLOB analyzer_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(analyzers ${analyzer_sources} USES gpuopt_model)
add_subdirectory(simulator)
