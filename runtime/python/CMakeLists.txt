# These run in the user's own Python, and so need only its standard library.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(script ${scripts})
  set(shipped ${GPUOPT_PRIVATE_DIR}/python/${script})
  configure_file(${script} ${PROJECT_BINARY_DIR}/${shipped} COPYONLY)
  cmake_path(GET shipped PARENT_PATH folder)
  install(FILES ${script} DESTINATION ${folder})
endforeach()
