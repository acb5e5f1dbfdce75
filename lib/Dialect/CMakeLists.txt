hpcm_add_library(hpcmDialect Anchors.cpp ApiOps.cpp Bytecode.cpp Dialect.cpp Layouts.cpp Ops.cpp
                 LINK hpcmApi "${HPCM_MLIR_LIBRARY}")
target_precompile_headers(hpcmDialect PRIVATE <hpcm/Dialect/Ops.h>)

foreach(part IN ITEMS Dialect:dialect Enums:enum Attributes:attrdef Types:typedef Ops:op)
  string(REPLACE ":" ";" part "${part}")
  list(POP_FRONT part name generator)
  set(input hpcm/Dialect/Ops.td)
  hpcm_tablegen(hpcmDialect ${input} hpcm/Dialect/${name}.h.inc -gen-${generator}-decls)
  hpcm_tablegen(hpcmDialect ${input} hpcm/Dialect/${name}.cpp.inc -gen-${generator}-defs)
endforeach()
hpcm_tablegen(hpcmDialect hpcm/Dialect/Ops.td hpcm/Dialect/Ops.md -gen-dialect-doc)

# A library that works on the IR, and shares the dialect's precompiled header.
function(hpcm_add_ir_library name)
  hpcm_add_library(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC hpcmDialect)
  target_precompile_headers(${name} REUSE_FROM hpcmDialect)
endfunction()
