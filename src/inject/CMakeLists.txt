stoker_folder(inject USES base wire LIBRARIES nvidia_headers ${CMAKE_DL_LIBS})

# The recorder lives inside the user's job, so it shows it nothing but C symbols and brings its own
# C++ runtime. `nodelete` keeps its code mapped for as long as its threads may run.
add_library(stoker_recorder MODULE entry/hooks.h)
set_target_properties(stoker_recorder PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(stoker_recorder PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,stoker_inject>)
target_link_options(stoker_recorder PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/entry/exports.map
  LINKER:-z,nodelete LINKER:--gc-sections)
install(TARGETS stoker_recorder DESTINATION ${STOKER_PRIVATE_DIR}/hooks/stoker_hooks)
