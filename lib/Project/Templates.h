#ifndef HPCM_LIB_PROJECT_TEMPLATES_H
#define HPCM_LIB_PROJECT_TEMPLATES_H

#include "hpcm/Project/Files.h"

namespace hpcm {

/// Makes a source of each file, such as `config.h.in`, that the build turns into a source.
void markTemplates(SourceTree &tree);

} // namespace hpcm

#endif
