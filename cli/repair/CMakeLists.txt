file(GLOB repair_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(repair ${repair_sources}
  USES gpuopt_commands gpuopt_estimate gpuopt_lint CLI11::CLI11)
