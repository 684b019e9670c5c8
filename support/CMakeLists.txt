file(GLOB support_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(support ${support_sources}
  USES nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(gpuopt_support SYSTEM PRIVATE ${GPUOPT_XXHASH_INCLUDE}
                                                 PUBLIC ${GPUOPT_FMT_INCLUDE})
set_property(SOURCE Installation.cpp PROPERTY COMPILE_DEFINITIONS
  GPUOPT_VERSION="${PROJECT_VERSION}" GPUOPT_CUDA_ROOT="${GPUOPT_CUDA_ROOT}")
