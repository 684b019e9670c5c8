file(GLOB estimate_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(estimate ${estimate_sources}
  USES gpuopt_commands gpuopt_simulator CLI11::CLI11)
