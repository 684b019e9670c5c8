foreach(launcher mpirun mpich slurm)
  add_test(NAME Cluster.${launcher}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ranks ${launcher} ${PROJECT_BINARY_DIR})
  set_tests_properties(Cluster.${launcher} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
