#ifndef HPCM_DIALECT_DIALECT_TD
#define HPCM_DIALECT_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def HpcDialect : Dialect {
  let name = "hpc";
  let summary = "C, C++ and CUDA source with its communication and kernels";
  let cppNamespace = "::hpcm::hpc";
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  // One op for each function of the API table is registered when the dialect loads.
  let isExtensible = 1;
  let extraClassDeclaration = [{
    void registerApiOps();
    void registerBytecode();
  }];
}

//===-- Types ---------------------------------------------------------------===//

class HpcType<string name, string typeMnemonic> : TypeDef<HpcDialect, name> {
  let mnemonic = typeMnemonic;
}

def PointerType : HpcType<"Pointer", "ptr"> {
  let summary = "pointer";
  let parameters = (ins "::mlir::Type":$pointee);
  let assemblyFormat = "`<` $pointee `>`";
}

def RefType : HpcType<"Ref", "ref"> {
  let summary = "object in memory (an lvalue)";
  let parameters = (ins "::mlir::Type":$object);
  let assemblyFormat = "`<` $object `>`";
}

def ArrayType : HpcType<"Array", "array"> {
  let summary = "array, whose size is absent unless it is a constant";
  let parameters = (ins "::mlir::Type":$element, OptionalParameter<"uint64_t">:$size);
  let assemblyFormat = "`<` $element (`,` $size^)? `>`";
}

def NamedType : HpcType<"Named", "type"> {
  let summary = "class, or any other type that is known only by its name";
  let parameters = (ins StringRefParameter<>:$spelling);
  let assemblyFormat = "`<` $spelling `>`";
}

//===-- Anchors -------------------------------------------------------------===//

def SpanAttr : AttrDef<HpcDialect, "Span"> {
  let mnemonic = "span";
  let summary = "bytes [begin, end) of a file of the tree";
  let parameters = (ins "::mlir::StringAttr":$file, "unsigned":$begin, "unsigned":$end,
                        OptionalParameter<"bool">:$inMacroBody);
  let assemblyFormat = "`<` $file `,` $begin `,` $end (`,` `macro` `=` $inMacroBody^)? `>`";
}

def TextLoc : LocationAttrDef<HpcDialect, "Text"> {
  let cppClassName = "TextLoc";
  let mnemonic = "text";
  let summary = "where an op is written, and what it was when it was read";
  let description = [{
    `file`, `line` and `column` are what a diagnostic shows. `span` is the op's own text; it is
    absent where no single stretch of text spells the op. `marks` are spans of its parts, such as
    the name of a call. `digest` and `operands` record the op and its operands' locations as the
    Frontend built them, which is how Rewrite finds what a pass has changed.
  }];
  let parameters = (ins "::mlir::StringAttr":$file, "unsigned":$line, "unsigned":$column,
                        OptionalParameter<"SpanAttr">:$span,
                        OptionalParameter<"::mlir::ArrayAttr">:$marks,
                        OptionalParameter<"uint64_t">:$digest,
                        OptionalParameter<"::mlir::ArrayAttr">:$operands);
  let assemblyFormat = [{
    `<` $file `,` $line `:` $column (`span` $span^)? (`marks` $marks^)? (`digest` $digest^)?
    (`operands` $operands^)? `>`
  }];
}

//===-- Enumerations --------------------------------------------------------===//

class HpcEnum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i], i>)> {
  let cppNamespace = "::hpcm::hpc";
}

def Dimension : HpcEnum<"Dimension", "dimension of a grid or block", ["x", "y", "z"]>;
def Storage : HpcEnum<"Storage", "where a variable lives", ["automatic", "global", "shared"]>;
def Side : HpcEnum<"Side", "side of a CUDA file", ["host", "device"]>;
def OpaqueEffects : HpcEnum<"OpaqueEffects", "what an opaque op may do",
                            ["none", "memory", "unknown"]>;
def StatementKind : HpcEnum<"StatementKind", "what a statement is",
    ["simple", "variable", "blockwide", "scope", "branch", "loop", "rigid"]>;
def AdviceKind : HpcEnum<"AdviceKind", "what an optimization writes",
    ["before", "after", "wrap", "suffix", "first_half", "relies", "applied", "refused"]>;
def CpuForm : HpcEnum<"CpuForm", "how a kernel runs on a CPU, from fastest to most general",
                      ["simd", "serial", "published", "blocks", "fibers"]>;

#endif
