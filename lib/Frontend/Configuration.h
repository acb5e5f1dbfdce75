#ifndef HPCM_LIB_FRONTEND_CONFIGURATION_H
#define HPCM_LIB_FRONTEND_CONFIGURATION_H

#include "UnitBuilder.h"

#include "clang/Lex/Preprocessor.h"

namespace hpcm::frontend {

/// Records on a unit, once it is parsed, which settings of macros would give it other code.
void noteConfiguration(UnitBuilder &unit, clang::Preprocessor &preprocessor);

} // namespace hpcm::frontend

#endif
