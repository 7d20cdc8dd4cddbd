# Makes the current folder's sources one static library, stoker_<name>.
#
# USES names the other folders that it may include; scripts/check_layers.py holds the code to it.
# LIBRARIES names third-party targets.
function(stoker_folder name)
  cmake_parse_arguments(arg "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM arg_USES PREPEND stoker_)
  add_library(stoker_${name} STATIC ${sources})
  target_include_directories(stoker_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(stoker_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
endfunction()

# For code that no speed depends on, and whose libraries take long to optimise.
function(stoker_compile_quickly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Og>)
endfunction()
