file(GLOB toolchain_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(toolchain ${toolchain_sources} USES gpuopt_model)
