set(GPUOPT_TEST_ARCH sm_90 CACHE STRING "The card that the end-to-end tests are built for")
# Each is built from a copy that is then deleted, so that it behaves the same here and in a bundle.
foreach(program wasteful ways)
  add_custom_command(OUTPUT ${program}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${program}.cu ${program}.cu
    COMMAND ${GPUOPT_CLANG} -O3 -w -s --cuda-gpu-arch=${GPUOPT_TEST_ARCH}
            --cuda-path=${GPUOPT_CUDA_ROOT} -isystem ${GPUOPT_CUDA_ROOT}/include/cccl
            -fplugin=$<TARGET_FILE:gpuopt-plugin>
            ${program}.cu -o ${program}
            -L${GPUOPT_CUDA_ROOT}/lib64 -L${GPUOPT_CUDA_ROOT}/lib -lcudart_static -ldl -lrt
    COMMAND ${CMAKE_COMMAND} -E rm ${program}.cu
    DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${program}.cu gpuopt-plugin VERBATIM)
endforeach()
add_custom_target(gpu-programs DEPENDS wasteful ways)

gpuopt_unit_test(end-to-end-gpu CaptureTest.cpp EndToEndTest.cpp ScenesTest.cpp USES gpuopt_cuda)
gpuopt_self_contained(end-to-end-gpu-test)
add_dependencies(end-to-end-gpu-test gpu-programs gpuopt gpuopt-compile gpuopt-record gpuopt-replay)

# scripts/bundle packs these, and test/run-gpu-tests in its archive runs them.
install(PROGRAMS run-gpu-tests $<TARGET_FILE:end-to-end-gpu-test> $<TARGET_FILE:replay-gpu-test>
                 ${CMAKE_CURRENT_BINARY_DIR}/wasteful ${CMAKE_CURRENT_BINARY_DIR}/ways
        DESTINATION test COMPONENT gpu-tests EXCLUDE_FROM_ALL)
install(FILES namesake.cu scenes.cu wasteful.cu
        DESTINATION test COMPONENT gpu-tests EXCLUDE_FROM_ALL)
