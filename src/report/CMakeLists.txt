stoker_folder(report USES tune doctor share storage LIBRARIES nlohmann_json::nlohmann_json fmt::fmt)
stoker_compile_quickly(stoker_report)

# `stoker explain` prints the manual's own page.
set(findings_page ${PROJECT_SOURCE_DIR}/docs/findings.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${findings_page})
file(READ ${findings_page} findings_text)
file(CONFIGURE OUTPUT generated/findings_page.inc CONTENT "R\"page(@findings_text@)page\"\n" @ONLY)
target_include_directories(stoker_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
