// The heavy headers that every file of the Frontend needs, precompiled once.
#ifndef HPCM_LIB_FRONTEND_CLANG_H
#define HPCM_LIB_FRONTEND_CLANG_H

#include "hpcm/Dialect/Ops.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"

#endif
