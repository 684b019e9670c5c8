# The files for find_package(gpuopt), and CPack's tarball and Debian package.
include(CMakePackageConfigHelpers)
set(package_folder ${PROJECT_BINARY_DIR}/lib/cmake/gpuopt)
foreach(file gpuoptConfig.cmake Instrument.cmake)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${file} ${package_folder}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${package_folder}/gpuoptConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(DIRECTORY ${package_folder} DESTINATION lib/cmake)
install(DIRECTORY docs DESTINATION share/doc/gpuopt)
install(DIRECTORY skills DESTINATION share/gpuopt)
# With the files that the manual links to.
foreach(file README.md bench/pairs/README.md examples/recorded/report.json examples/slurm/job.sh
             model/Analysis.h model/RunLayout.h)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${file} DESTINATION share/doc/gpuopt/${folder})
endforeach()

set(CPACK_GENERATOR TGZ)
find_program(GPUOPT_DPKG dpkg)
if(GPUOPT_DPKG)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME gpuopt-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CUDA kernel optimiser that times each fix before you make it")
set(CPACK_PACKAGE_DESCRIPTION "gpuopt says which lines of a CUDA kernel waste time. It makes each fix on a
copy of the kernel, runs that on the program's own input, and times it.
It needs a CUDA toolkit of version 12.6 or later, from any source.")
set(CPACK_PACKAGE_CONTACT "unspecified" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)

# The programs carry all their other libraries. The plugin's come with the Clang that loads it.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc)
string(REGEX MATCH "[0-9.]+" glibc "${glibc}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${glibc})")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-22, clang-tools-22")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
include(CPack)
