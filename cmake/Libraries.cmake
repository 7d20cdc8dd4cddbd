# Third-party libraries: an installed copy where CMake finds one that is new enough, and else the
# pinned conda-forge build, fetched into the build folder.

set(STOKER_LIBRARY_DIR ${CMAKE_BINARY_DIR}/libraries CACHE PATH "Where fetched libraries go")

find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)

# For libraries that ship no CMake package. Defines the target <name>::<name>.
macro(stoker_find_plain name header)
  find_path(${name}_INCLUDE ${header})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY)
    # The half that was found must not be paired with the other half of a fetched copy.
    unset(${name}_INCLUDE CACHE)
    unset(${name}_LIBRARY CACHE)
  elseif(NOT TARGET ${name}::${name})
    add_library(${name}::${name} SHARED IMPORTED)
    set_target_properties(${name}::${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE})
  endif()
endmacro()

# For libraries that are only a header, whatever their CMake package would link besides.
macro(stoker_find_header name header)
  find_path(${name}_INCLUDE ${header} ${ARGN})
  if(${name}_INCLUDE AND NOT TARGET ${name}::${name})
    add_library(${name}::${name} INTERFACE IMPORTED)
    set_target_properties(${name}::${name} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE})
  endif()
endmacro()

macro(stoker_need target pin)
  if(NOT TARGET ${target})
    list(APPEND missing ${pin})
  endif()
endmacro()

# Leaves the pins of the libraries that were not found in `missing`.
macro(stoker_find_libraries)
  set(missing "")
  find_package(simdjson 4.6 CONFIG QUIET)
  stoker_need(simdjson::simdjson simdjson=4.6.11)
  find_package(fmt 12 CONFIG QUIET)
  stoker_need(fmt::fmt fmt=12.2.0)
  find_package(CLI11 2.6 CONFIG QUIET)
  stoker_need(CLI11::CLI11 cli11=2.7.2)
  find_package(nlohmann_json 3.11 CONFIG QUIET)
  stoker_need(nlohmann_json::nlohmann_json nlohmann_json=3.12.0)
  stoker_find_plain(isal isa-l/igzip_lib.h)
  stoker_need(isal::isal isa-l=2.32.1)
  stoker_find_plain(zstd zstd.h)
  stoker_need(zstd::zstd zstd=1.5.7)
  stoker_find_plain(sqlite3 sqlite3.h)
  stoker_need(sqlite3::sqlite3 libsqlite=3.50.4)  # The newest builds need glibc 2.34.
  # Its server is extended through parts that differ between versions, so no other copy will do.
  stoker_find_header(httplib httplib.h PATHS ${STOKER_LIBRARY_DIR}/include NO_DEFAULT_PATH)
  stoker_need(httplib::httplib cpp-httplib=0.43.2)
  stoker_find_header(toml toml++/toml.h)
  stoker_need(toml::toml tomlplusplus=3.3.0)
  stoker_find_plain(pugixml pugixml.hpp)
  stoker_need(pugixml::pugixml pugixml=1.15)
  if(STOKER_TESTS)
    find_package(Catch2 3.5 CONFIG QUIET)
    stoker_need(Catch2::Catch2WithMain catch2=3.16.0)
    stoker_find_plain(rapidcheck rapidcheck.h)
    stoker_need(rapidcheck::rapidcheck rapidcheck=2023.4.13)
  endif()
endmacro()

if(STOKER_PORTABLE)
  # This machine's copies were built for its own glibc.
  set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
  set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
endif()
list(APPEND CMAKE_PREFIX_PATH ${STOKER_LIBRARY_DIR})
stoker_find_libraries()
if(missing)
  message(STATUS "Fetching from conda-forge: ${missing}")
  execute_process(
    COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_LIST_DIR}/fetch_libraries.py
            ${STOKER_LIBRARY_DIR} ${missing}
    RESULT_VARIABLE failed)
  stoker_find_libraries()
  if(failed OR missing)
    message(FATAL_ERROR "Could not fetch ${missing} from conda-forge. "
      "Install them yourself and name their prefix in CMAKE_PREFIX_PATH.")
  endif()
endif()
