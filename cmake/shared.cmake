# The shared library has the static one's objects, and exports just what the public headers declare.
file(GLOB public_headers CONFIGURE_DEPENDS include/leeway/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_headers})
set(exports "")
foreach(header IN LISTS public_headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "lw_[a-z0-9_]+\\(" functions "${text}")
  list(TRANSFORM functions REPLACE "\\($" "")
  list(APPEND exports ${functions})
endforeach()
set(export_list ${PROJECT_BINARY_DIR}/leeway.map)
file(CONFIGURE OUTPUT ${export_list} CONTENT "{ global: @exports@; local: *; };\n" @ONLY)

add_library(leeway-shared SHARED $<TARGET_OBJECTS:leeway>)
add_library(leeway::leeway ALIAS leeway-shared)
set_target_properties(leeway-shared PROPERTIES
                      OUTPUT_NAME leeway EXPORT_NAME leeway LINKER_LANGUAGE C
                      VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      LINK_DEPENDS ${export_list})
target_include_directories(leeway-shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(leeway-shared PRIVATE $<TARGET_PROPERTY:leeway,LINK_LIBRARIES>)
target_link_options(leeway-shared PRIVATE LINKER:--version-script=${export_list})
