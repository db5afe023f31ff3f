add_executable(launch_loop launch_loop.c)
target_link_libraries(launch_loop PRIVATE example)
