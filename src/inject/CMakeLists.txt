stoker_folder(inject USES base wire)

# The recorder lives inside the user's job, so it shows it nothing but C symbols and brings its own
# C++ runtime. `nodelete` keeps its code mapped for as long as its thread may run.
add_library(stoker_recorder MODULE recorder/interface.cpp)
target_link_libraries(stoker_recorder PRIVATE stoker_inject)
target_link_options(stoker_recorder PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/recorder/exports.map
  LINKER:-z,nodelete LINKER:--gc-sections)
install(TARGETS stoker_recorder DESTINATION ${STOKER_PRIVATE_DIR}/hooks/stoker_hooks)
