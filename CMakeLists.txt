cmake_minimum_required(VERSION 3.25)
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

include(cmake/Toolchain.cmake)
project(gpuopt VERSION 0.1.0 LANGUAGES C CXX)

option(GPUOPT_WERROR "Treat compiler warnings as errors" OFF)
option(GPUOPT_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections
                    -fdata-sections $<$<BOOL:${GPUOPT_WERROR}>:-Werror>)
# Clang reports a deprecated call inside libstdc++ 12's own std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)
# Lets ccache keep what was compiled with a precompiled header.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

foreach(folder support model analyzers rules toolchain clang_plugin runtime engine report cli)
  add_subdirectory(${folder})
endforeach()
include(cmake/Packaging.cmake)

if(GPUOPT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
