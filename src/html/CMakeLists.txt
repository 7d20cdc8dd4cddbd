stoker_folder(html USES report timeline http LIBRARIES isal::isal)
stoker_compile_quickly(stoker_html)

# The pages' scripts and styles, as a list of {name, text}.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/web
     ${PROJECT_SOURCE_DIR}/web/*.js ${PROJECT_SOURCE_DIR}/web/*.css)
set(entries "")
foreach(asset ${assets})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/${asset})
  file(READ ${PROJECT_SOURCE_DIR}/web/${asset} text)
  string(APPEND entries "Asset{\"${asset}\", R\"asset(${text})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/assets.inc CONTENT "@entries@" @ONLY)
target_include_directories(stoker_html PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
