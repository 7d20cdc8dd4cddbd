# The installed layout. The command is the native program itself, so no interpreter stands between
# the user's shell and the job, and it finds the rest beside itself:
#
#   bin/stoker
#   libexec/stoker/lib/       the shared libraries that it needs
#   libexec/stoker/hooks/     what goes on the job's PYTHONPATH, and the recorder

if(SKBUILD)
  set(STOKER_BIN_DIR ${SKBUILD_SCRIPTS_DIR})
  set(STOKER_PRIVATE_DIR ${SKBUILD_DATA_DIR}/libexec/stoker)
else()
  set(STOKER_BIN_DIR bin)
  set(STOKER_PRIVATE_DIR libexec/stoker)
endif()

install(FILES python/boot/sitecustomize.py DESTINATION ${STOKER_PRIVATE_DIR}/hooks)
install(DIRECTORY python/stoker_hooks DESTINATION ${STOKER_PRIVATE_DIR}/hooks
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${STOKER_LIBRARY_DIR}/licences DESTINATION ${STOKER_PRIVATE_DIR} OPTIONAL
        PATTERN catch2 EXCLUDE PATTERN rapidcheck EXCLUDE)

# A wheel holds no symbolic links, so each library goes in once, under the name that is loaded.
function(stoker_carry_libraries)
  foreach(target ${ARGN})
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL SHARED_LIBRARY)
      continue()
    endif()
    get_target_property(location ${target} LOCATION)
    file(REAL_PATH ${location} file)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE header
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "SONAME +([^\n]+)" _ "${header}")
    install(PROGRAMS ${file} DESTINATION ${STOKER_PRIVATE_DIR}/lib RENAME ${CMAKE_MATCH_1})
  endforeach()
endfunction()

stoker_carry_libraries(simdjson::simdjson fmt::fmt isal::isal zstd::zstd sqlite3::sqlite3
                       pugixml::pugixml)
