add_subdirectory(cuda)
add_subdirectory(record)
add_subdirectory(replay)
add_subdirectory(python)
