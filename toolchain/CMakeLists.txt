file(GLOB toolchain_sources CONFIGURE_DEPENDS *.cpp)
gpuopt_library(toolchain ${toolchain_sources} USES gpuopt_model)

add_executable(gpuopt-nvrtc nvrtc/Main.cpp)
target_link_libraries(gpuopt-nvrtc PRIVATE gpuopt_support ${CMAKE_DL_LIBS})
gpuopt_ship(gpuopt-nvrtc ${GPUOPT_PRIVATE_DIR})
gpuopt_self_contained(gpuopt-nvrtc)
