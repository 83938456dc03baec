# Loading shared libraries takes a third of a small check. So the program takes what it needs from
# the static ones, which come first; the linker then drops the shared ones that add nothing.
set(names ${LEEWAY_LIBS_STATIC_LIBRARIES})
list(REMOVE_ITEM names m dl rt pthread) # the C library stays shared, since Z3 is loaded on demand
set(archives "")
foreach(name IN LISTS names)
  find_library(LEEWAY_ARCHIVE_${name} lib${name}.a HINTS ${LEEWAY_LIBS_STATIC_LIBRARY_DIRS})
  if(NOT LEEWAY_ARCHIVE_${name})
    message(STATUS "lib${name}.a is not found, so the program uses shared libraries")
    return()
  endif()
  list(APPEND archives ${LEEWAY_ARCHIVE_${name}})
endforeach()
target_link_libraries(leeway-cli PRIVATE leeway ${archives})
target_link_options(leeway-cli PRIVATE LINKER:--as-needed)
