file(GLOB lint_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(lint ${lint_sources}
  USES gpuopt_commands CLI11::CLI11)
target_include_directories(gpuopt_lint SYSTEM PRIVATE ${GPUOPT_TOML_INCLUDE})
