file(GLOB tune_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(tune ${tune_sources} USES gpuopt_commands gpuopt_repair)
