cmake_minimum_required(VERSION 3.26)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(stoker VERSION ${version} LANGUAGES CXX)

option(STOKER_TESTS "Build the C++ tests and the benchmarks' helpers" OFF)
option(STOKER_PORTABLE "Link the C++ runtime in, for machines whose own is older" OFF)
set(STOKER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Each target compiles as one unit, which takes under half the time. So the names that a file keeps
# to itself must differ from those of the other files in its folder.
option(CMAKE_UNITY_BUILD "Compile each target as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-ffunction-sections -fdata-sections)

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises it for plain uses of std::string (its bug 105329).
  add_compile_options(-Wno-restrict)
endif()
# GCC raises it for moving a std::variant that can hold a string.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
if(STOKER_SANITIZE)
  add_compile_options(-fsanitize=${STOKER_SANITIZE} -fno-sanitize-recover=all -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${STOKER_SANITIZE})
endif()

include(cmake/Libraries.cmake)
include(cmake/Nvidia.cmake)
include(cmake/Folder.cmake)
include(cmake/Install.cmake)

foreach(folder base wire sqlite http inject model import devices analysis timeline changes replay
               diagnose compare launch sandbox tune usage monitor fence share storage doctor report html
               export cli)
  add_subdirectory(src/${folder})
endforeach()

if(STOKER_SANITIZE MATCHES fuzzer)
  add_subdirectory(tests/fuzz)
elseif(STOKER_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
