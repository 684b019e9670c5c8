add_library(gpuopt-nvrtc-log MODULE Log.cpp)
target_link_libraries(gpuopt-nvrtc-log PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
gpuopt_self_contained(gpuopt-nvrtc-log)
gpuopt_ship(gpuopt-nvrtc-log ${GPUOPT_PRIVATE_DIR})
