add_executable(peak_memory peak_memory.cpp)

add_executable(bare_pass bare_pass.cpp)
target_link_libraries(bare_pass PRIVATE stoker_import)

add_executable(native_events native_events.cpp)
target_link_libraries(native_events PRIVATE nvidia_headers ${CMAKE_DL_LIBS})
