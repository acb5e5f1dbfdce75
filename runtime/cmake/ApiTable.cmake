find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Expands the API table with one module of api/generator into FOLDER. This runs at configure time,
# and again whenever the table changes, so that no target needs to wait for a generated header.
function(hpcm_expand_api module folder)
  get_filename_component(api "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../api" ABSOLUTE)
  file(GLOB inputs CONFIGURE_DEPENDS "${api}/*.txt" "${api}/generator/*.py")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  execute_process(COMMAND "${Python3_EXECUTABLE}" -B -m generator ${module} "${folder}"
                  WORKING_DIRECTORY "${api}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()
