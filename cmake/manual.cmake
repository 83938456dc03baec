# Writes the man page leeway.1 from the help of PROGRAM, so that the two cannot differ.
function(ask_help result)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(append_verbatim heading text)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")
  set(page "${page}${heading}\n.nf\n${text}.fi\n" PARENT_SCOPE)
endfunction()

set(page ".TH LEEWAY 1 \"\" \"leeway ${VERSION}\"
.SH NAME
leeway \\- find the most demanding specifications that a model still meets
.SH SYNOPSIS
.B leeway
.I command
.RI [ argument \"]... [\" option ]...
")
ask_help(overview)
append_verbatim(".SH DESCRIPTION" "${overview}")
string(APPEND page ".SH COMMANDS\n")
string(REGEX MATCHALL "\n  [a-z]+ " commands "${overview}")
foreach(command IN LISTS commands)
  string(STRIP "${command}" command)
  ask_help(text ${command})
  append_verbatim(".SS ${command}" "${text}")
endforeach()
file(WRITE leeway.1 "${page}.SH SEE ALSO
The manual starts at
.IR share/doc/leeway/docs/README.md ,
and example studies are in
.IR share/leeway ,
under the prefix where leeway is installed.
")
