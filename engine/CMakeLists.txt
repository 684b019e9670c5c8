file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(engine ${engine_sources}
  USES gpuopt_cuda gpuopt_rules gpuopt_simulator gpuopt_toolchain)
