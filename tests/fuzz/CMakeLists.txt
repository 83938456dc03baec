# Every file here is a libFuzzer target, named fuzz_<file>. Without LEEWAY_FUZZ they are only
# compiled, so that they are linted and do not rot.
file(GLOB fuzzers CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  if(LEEWAY_FUZZ)
    add_executable(fuzz_${name} ${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${source})
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${name} PRIVATE leeway PkgConfig::LEEWAY_LIBS m)
endforeach()
