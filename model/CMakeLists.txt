file(GLOB model_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(model ${model_sources} USES gpuopt_support)
target_include_directories(gpuopt_model SYSTEM PRIVATE ${GPUOPT_XXHASH_INCLUDE})
