# Z3 is loaded only when a proof needs it. Systems name it differently (libz3.so.4, libz3.so.4.13),
# so take the soname of the library that goes with the header.
pkg_check_modules(LEEWAY_Z3 REQUIRED z3>=4.8)
list(GET LEEWAY_Z3_LINK_LIBRARIES 0 z3_library)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${z3_library} OUTPUT_VARIABLE z3_headers)
if(NOT z3_headers MATCHES "SONAME +([^ \n]+)")
  message(FATAL_ERROR "leeway needs Z3 as a shared library, but objdump finds no soname in ${z3_library}")
endif()
set(z3_soname ${CMAKE_MATCH_1})
set_property(SOURCE src/oracles/faults/smt.c PROPERTY COMPILE_DEFINITIONS LW_Z3_SONAME="${z3_soname}")
