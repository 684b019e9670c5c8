file(GLOB command_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER command_sources EXCLUDE REGEX "/(Main|[A-Za-z]+CommandLine)\\.cpp$")
gpuopt_library(commands ${command_sources}
  USES gpuopt_engine gpuopt_record gpuopt_report)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/rules/*.md
                                  ${PROJECT_SOURCE_DIR}/docs/transforms/*.md)
add_custom_command(OUTPUT pages.md COMMAND ${CMAKE_COMMAND} -E cat ${pages} > pages.md
                   DEPENDS ${pages} VERBATIM)
gpuopt_embed(gpuopt_commands Pages ${CMAKE_CURRENT_BINARY_DIR}/pages.md)

add_subdirectory(estimate)
add_subdirectory(lint)
add_subdirectory(machine)
add_subdirectory(manual)
add_subdirectory(repair)
add_subdirectory(tune)

add_executable(gpuopt Main.cpp ManualCommandLine.cpp RunCommandLine.cpp)
target_link_libraries(gpuopt PRIVATE gpuopt_commands gpuopt_estimate gpuopt_lint gpuopt_machine
                                     gpuopt_manual gpuopt_repair gpuopt_tune CLI11::CLI11)
# Optimising CLI11 takes most of the time to compile these files, and they run once.
gpuopt_precompile(gpuopt_cli_headers <CLI/CLI.hpp>)
target_link_libraries(gpuopt_cli_headers PRIVATE CLI11::CLI11)
target_compile_options(gpuopt_cli_headers PRIVATE -O0)
gpuopt_reuse_headers(gpuopt gpuopt_cli_headers)
foreach(folder estimate lint machine repair)
  set_source_files_properties(${folder}/CommandLine.cpp DIRECTORY ${folder} PROPERTIES
                              COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endforeach()
gpuopt_self_contained(gpuopt)
gpuopt_ship(gpuopt bin)

# `gpuopt cc nvcc` for builds that take only the name of one program.
set(launcher ${PROJECT_BINARY_DIR}/bin/gpuopt-nvcc)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK gpuopt ${launcher} SYMBOLIC)
install(FILES ${launcher} DESTINATION bin)
