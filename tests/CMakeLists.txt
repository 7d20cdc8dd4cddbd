file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
list(APPEND sources fuzz/targets.cpp)
add_executable(stoker_tests ${sources})
target_include_directories(stoker_tests PRIVATE .)
target_link_libraries(stoker_tests PRIVATE stoker_import stoker_inject stoker_launch stoker_html stoker_export
                      Catch2::Catch2WithMain rapidcheck::rapidcheck)
# A fetched Catch2 needs the newer C++ runtime that came with it.
target_link_directories(stoker_tests PRIVATE ${STOKER_LIBRARY_DIR}/lib)
# Optimising the tests' own code would take longer than running it.
target_compile_options(stoker_tests PRIVATE -O0)
target_compile_definitions(stoker_tests PRIVATE STOKER_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Never built here: it tells clang-tidy how the fuzzers' entry point is compiled.
add_library(fuzz_entry OBJECT EXCLUDE_FROM_ALL fuzz/entry.cpp)
target_include_directories(fuzz_entry PRIVATE .)
target_compile_definitions(fuzz_entry PRIVATE STOKER_FUZZ_TARGET=survives_trace)

add_subdirectory(fakes)
