#ifndef HPCM_DIALECT_OPS_TD
#define HPCM_DIALECT_OPS_TD

include "hpcm/Dialect/Dialect.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class HpcOp<string mnemonic, list<Trait> traits = []> : Op<HpcDialect, mnemonic, traits>;

// Statements run in order. Jumps are ordinary ops, so their blocks need no terminator.
defvar Statements = [NoTerminator, SingleBlock];

//===-- Units ---------------------------------------------------------------===//

def UnitOp : HpcOp<"unit", [IsolatedFromAbove, SymbolTable] # Statements> {
  let summary = "one file, parsed under one set of flags";
  let description = [{
    A CUDA file that tests `__CUDA_ARCH__` has a unit for each side, the host's first. `incomplete`
    says that the parse had errors, so ops may be missing.
  }];
  let arguments = (ins StrAttr:$file, OptionalAttr<Side>:$side, UnitAttr:$incomplete);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$file ($side^)? (`incomplete` $incomplete^)? attr-dict-with-keyword $bodyRegion";
}

class UnitChildOp<string mnemonic, list<Trait> traits = []>
    : HpcOp<mnemonic, traits # [HasParent<"UnitOp">]>;

def FileOp : UnitChildOp<"file"> {
  let summary = "a file of the tree that the unit reads";
  let description = [{
    `checksum` ties the module's spans to the file's contents. `inactive` holds the begin and end of
    each stretch that the preprocessor skipped every time that it read the file.
  }];
  let arguments = (ins StrAttr:$path, StrAttr:$checksum, DenseI32ArrayAttr:$inactive);
  let assemblyFormat = "$path `checksum` $checksum `inactive` $inactive attr-dict";
  let extraClassDeclaration = [{
    /// Whether the offset lies outside all the stretches of `inactive`.
    bool isActiveAt(unsigned offset);
  }];
}

def PasteOp : UnitChildOp<"paste"> {
  let summary = "the first fragment of a name that `##` made";
  let arguments = (ins StrAttr:$made);
  let assemblyFormat = "$made attr-dict";
}

def KeepOp : UnitChildOp<"keep"> {
  let summary = "a name or include that looks like MPI or CUDA, but is the program's own";
  let assemblyFormat = "attr-dict";
}

def ProblemOp : UnitChildOp<"problem"> {
  let summary = "active code that the Frontend could not take in";
  let description = [{
    With `onlyOnUcx`, the code still builds on the system's MPI.
  }];
  let arguments = (ins StrAttr:$id, StrAttr:$message, UnitAttr:$onlyOnUcx);
  let assemblyFormat = "$id `,` $message (`only_on_ucx` $onlyOnUcx^)? attr-dict";
}

def AdviceOp : HpcOp<"advice", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "one edit of an optimization, which holds for all the ops of its spelling";
  let description = [{
    `before` and `after` add the statement `text` beside the one in its span, and `wrap` puts `text`
    in the place of its span. In `text`, `$0` is the span's own text and `$N` that of its Nth mark.
    The first mark of a `before` or `first_half` is the gap that leads up to the statement. `suffix`
    lengthens the name in its span. `first_half` keeps the statements in its span from the second
    half of a call. `relies` says that a proof has read the function `text` of the unit `subject`.
    `applied` and `refused` report on the optimization `subject`.
  }];
  let arguments = (ins AdviceKind:$kind, StrAttr:$text, OptionalAttr<StrAttr>:$subject);
  let assemblyFormat = "$kind $text (`of` $subject^)? attr-dict";
}

//===-- Definitions ---------------------------------------------------------===//

class FunctionLikeOp<string mnemonic, dag moreArguments>
    : UnitChildOp<mnemonic, [FunctionOpInterface, IsolatedFromAbove, NoTerminator]> {
  let arguments = !con((ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                            OptionalAttr<StrAttr>:$sym_visibility,
                            OptionalAttr<DictArrayAttr>:$arg_attrs,
                            OptionalAttr<DictArrayAttr>:$res_attrs, StrAttr:$source_name),
                       moreArguments);
  let regions = (region MaxSizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return getFunctionType().getResults(); }
    ::mlir::Region *getCallableRegion() { return getBody().empty() ? nullptr : &getBody(); }
  }];
}

def FuncOp : FunctionLikeOp<"func", (ins UnitAttr:$pure, UnitAttr:$library)> {
  let summary = "a function, or one instantiation of a function template";
  let description = [{
    Functions of system headers have a body only where a kernel can reach them. Of those without
    one, `library` marks the C library's and the compiler's own, which never call back into the
    program, and `pure` those that also write no memory.

    In a unit that is lowered for a CPU, the marks of a plain free function are the braces of its
    body, its name with its parameters, and its template parameters if it has any.
  }];
}

def KernelOp : FunctionLikeOp<"kernel", (ins OptionalAttr<StrAttr>:$cpu_reason,
                                             OptionalAttr<StrAttr>:$cpu_form)> {
  let summary = "a `__global__` function";
  let description = [{
    Its marks are the braces of its body. `--hpc-choose-cpu-forms` sets `cpu_form`, and `cpu_reason`
    to what rules out a faster one.
  }];
  let hasVerifier = 1;
}

def GlobalOp : UnitChildOp<"global", [Symbol, IsolatedFromAbove, NoTerminator]> {
  let summary = "a variable at namespace or class scope, with its initializer";
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$source_name, Storage:$storage,
                       TypeAttr:$type);
  let regions = (region MaxSizedRegion<1>:$initializer);
  let assemblyFormat = "$storage $sym_name $source_name `type` $type attr-dict-with-keyword ($initializer^)?";
}

defvar NamesItsResult = DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>;

def VarOp : HpcOp<"var", [NamesItsResult]> {
  let summary = "a local variable or parameter";
  let arguments = (ins StrAttr:$source_name, Storage:$storage, Optional<AnyType>:$initial);
  let results = (outs RefType:$result);
  let assemblyFormat = [{
    $storage $source_name (`=` $initial^)? attr-dict `:` functional-type(operands, results)
  }];
}

def BindOp : HpcOp<"bind", [NamesItsResult]> {
  let summary = "a C++ reference: a second name for an object";
  let description = [{
    Without an operand the object belongs to another function, as does a variable that a lambda
    captured.
  }];
  let arguments = (ins StrAttr:$source_name, Optional<RefType>:$object);
  let results = (outs RefType:$result);
  let assemblyFormat = "$source_name (`=` $object^)? attr-dict `:` functional-type(operands, results)";
}

//===-- Expressions ---------------------------------------------------------===//

class LeafOp<string mnemonic, dag leafArguments, string format, list<Trait> traits = []>
    : HpcOp<mnemonic, traits # [Pure]> {
  let arguments = leafArguments;
  let results = (outs AnyType:$result);
  let assemblyFormat = format # " attr-dict `:` type($result)";
}

def ConstantOp : HpcOp<"constant", [Pure]> {
  let summary = "an integer, floating-point or string constant";
  let arguments = (ins AnyAttrOf<[APIntAttr, F64Attr, F32Attr, StrAttr]>:$value);
  let results = (outs AnyType:$result);
  let hasCustomAssemblyFormat = 1;
}

def ApiConstantOp : LeafOp<"api_constant", (ins StrAttr:$legacy_name), "`(` $legacy_name `)`"> {
  let summary = "a constant of the API table";
  let hasVerifier = 1;
}

def SymbolOp : LeafOp<"symbol", (ins FlatSymbolRefAttr:$symbol), "$symbol",
                      [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "names a global variable, a function or a kernel";
}

def ThisOp : LeafOp<"this", (ins), ""> {
  let summary = "`this`";
}

class IndexOp<string mnemonic, string variable> : LeafOp<mnemonic, (ins Dimension:$dimension), "$dimension"> {
  let summary = "a component of `" # variable # "`";
}
def ThreadIdOp : IndexOp<"thread_id", "threadIdx">;
def BlockIdOp : IndexOp<"block_id", "blockIdx">;
def BlockDimOp : IndexOp<"block_dim", "blockDim">;
def GridDimOp : IndexOp<"grid_dim", "gridDim">;

class ExpressionOp<string mnemonic, dag expressionArguments, string format, list<Trait> traits = []>
    : HpcOp<mnemonic, traits> {
  let arguments = expressionArguments;
  let results = (outs AnyType:$result);
  let assemblyFormat = format # " attr-dict `:` functional-type(operands, results)";
}

def TemporaryOp : ExpressionOp<"temporary", (ins AnyType:$value), "$value"> {
  let results = (outs Res<RefType, "", [MemAlloc]>:$result);
  let summary = "an unnamed object that holds a value";
}

def LoadOp : ExpressionOp<"load", (ins RefType:$object, UnitAttr:$isVolatile),
                          "(`volatile` $isVolatile^)? $object",
                          [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "reads an object";
}

def AssignOp : ExpressionOp<"assign", (ins Arg<RefType, "", [MemRead, MemWrite]>:$object,
                                           StrAttr:$spelling, Optional<AnyType>:$value,
                                           UnitAttr:$postfix, UnitAttr:$isVolatile),
                            "(`volatile` $isVolatile^)? $object $spelling ($value^)? (`postfix` $postfix^)?"> {
  let summary = "`=`, a compound assignment, `++` or `--`";
}

def AddressOfOp : ExpressionOp<"address_of", (ins RefType:$object), "$object", [Pure]> {
  let summary = "`&`";
}

def DerefOp : ExpressionOp<"deref", (ins PointerType:$pointer), "$pointer", [Pure]> {
  let summary = "the object that a pointer points to";
}

def SubscriptOp : ExpressionOp<"subscript", (ins PointerType:$base, AnyType:$index),
                               "$base `[` $index `]`", [Pure]> {
  let summary = "an element of an array";
}

def MemberOp : ExpressionOp<"member", (ins AnyType:$base, StrAttr:$field), "$base $field", [Pure]> {
  let summary = "a field of an object, of a value, or of what a pointer points to";
}

def UnaryOp : ExpressionOp<"unary", (ins StrAttr:$spelling, AnyType:$operand), "$spelling $operand", [Pure]> {
  let summary = "`+`, `-`, `~` or `!`";
}

def BinaryOp : ExpressionOp<"binary", (ins AnyType:$left, StrAttr:$spelling, AnyType:$right),
                            "$left $spelling $right", [Pure]> {
  let summary = "arithmetic, a comparison or a comma, on numbers and pointers";
}

def CastOp : ExpressionOp<"cast", (ins AnyType:$operand, OptionalAttr<StrAttr>:$written),
                          "$operand (`to` $written^)?", [Pure]> {
  let summary = "a conversion, or an array's decay; `written` is the type of an explicit one";
}

def SelectOp : HpcOp<"select", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "`?:`, `&&` or `||`: runs one region and takes its value";
  let arguments = (ins AnyType:$condition);
  let results = (outs AnyType:$result);
  let regions = (region SizedRegion<1>:$whenTrue, SizedRegion<1>:$whenFalse);
  let assemblyFormat = "$condition `:` functional-type(operands, results) $whenTrue `else` $whenFalse attr-dict";
}

def YieldOp : HpcOp<"yield", [Pure, Terminator]> {
  let summary = "the value of a region";
  let arguments = (ins Optional<AnyType>:$value);
  let assemblyFormat = "attr-dict ($value^ `:` type($value))?";
}

def CallOp : HpcOp<"call", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "a direct call; a member function's object is the first argument";
  let description = [{
    `implicit` marks a call that is not written as `name(arguments)`: a member function, an operator,
    a constructor or a destructor.
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$arguments, UnitAttr:$implicit);
  let results = (outs Optional<AnyType>:$result);
  let assemblyFormat = [{
    (`implicit` $implicit^)? $callee `(` $arguments `)` attr-dict `:` functional-type(operands, results)
  }];
}

def LaunchOp : HpcOp<"launch"> {
  let summary = "a kernel launch";
  let description = [{
    Its marks are the text from the kernel to the end of the configuration, and the two chevrons.
    A launch that is already migrated has none. `commaInName` says that the kernel's name expands to
    text with a comma, which a macro would take for two arguments.
  }];
  let arguments = (ins AnyType:$kernel, AnyType:$grid, AnyType:$block, AnyType:$sharedBytes,
                       AnyType:$stream, Variadic<AnyType>:$arguments, UnitAttr:$commaInName);
  let assemblyFormat = [{
    $kernel `grid` $grid `block` $block `shared` $sharedBytes `stream` $stream
    `args` `(` $arguments `)` attr-dict `:` type(operands)
  }];
}

def OpaqueOp : HpcOp<"opaque", [NoTerminator, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "any other construct";
  let description = [{
    Its subexpressions are its operands, and its statements are in its region, which may run any
    number of times. `effects` is `none`; `memory`, where it may read and write anything; or
    `unknown`, where it may also call anything.
  }];
  let arguments = (ins StrAttr:$construct, OpaqueEffects:$effect, Variadic<AnyType>:$inputs);
  let results = (outs Optional<AnyType>:$result);
  let regions = (region MaxSizedRegion<1>:$body);
  let assemblyFormat = [{
    $construct `(` $inputs `)` `effects` $effect attr-dict `:` functional-type(operands, results) ($body^)?
  }];
}

//===-- Control flow --------------------------------------------------------===//

def StatementOp : HpcOp<"statement"> {
  let summary = "where a statement starts, in a unit that is lowered for a CPU or is to be optimized";
  let description = [{
    The ops up to the next one in the block are its own, and its span is its text. A `branch` or `loop`
    has its condition as a mark. A `variable` stands for one declarator, and its marks are the
    statement's first name, its own name, and its last token; `header` says that it is not directly
    in a block. Nothing in a `blockwide` declaration belongs to a thread. A `rigid` statement cannot
    be taken apart.

    For optimizing, only the statements of a block in host code have one. Its span includes the
    semicolon, and is absent if no statement can safely be added beside it. Its mark is the gap
    between the statement before it and itself.
  }];
  let arguments = (ins StatementKind:$kind, UnitAttr:$header);
  let assemblyFormat = "$kind (`header` $header^)? attr-dict";
}

def ScopeOp : HpcOp<"scope", Statements> {
  let summary = "a block";
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$bodyRegion attr-dict";
}

def IfOp : HpcOp<"if", Statements> {
  let summary = "`if`";
  let arguments = (ins AnyType:$condition);
  let regions = (region SizedRegion<1>:$whenTrue, MaxSizedRegion<1>:$whenFalse);
  let assemblyFormat = "$condition `:` type($condition) $whenTrue (`else` $whenFalse^)? attr-dict";
}

def LoopOp : HpcOp<"loop", Statements> {
  let summary = "`for`, `while` or, with `bodyFirst`, `do`";
  let arguments = (ins UnitAttr:$bodyFirst);
  let regions = (region SizedRegion<1>:$condition, SizedRegion<1>:$bodyRegion, MaxSizedRegion<1>:$step);
  let assemblyFormat = [{
    (`body_first` $bodyFirst^)? `while` $condition `do` $bodyRegion (`step` $step^)? attr-dict
  }];
}

def SwitchOp : HpcOp<"switch", Statements> {
  let summary = "`switch`; its cases are labels in its region";
  let arguments = (ins AnyType:$selector);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$selector `:` type($selector) $bodyRegion attr-dict";
}

def CaseOp : HpcOp<"case"> {
  let summary = "`case` with its value or range, or `default` with none";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "`(` ($values^ `:` type($values))? `)` attr-dict";
}

def ReturnOp : HpcOp<"return"> {
  let summary = "`return`";
  let arguments = (ins Optional<AnyType>:$value);
  let assemblyFormat = "`(` ($value^ `:` type($value))? `)` attr-dict";
}

class KeywordOp<string mnemonic> : HpcOp<mnemonic> {
  let summary = "`" # mnemonic # "`";
  let assemblyFormat = "attr-dict";
}
def BreakOp : KeywordOp<"break">;
def ContinueOp : KeywordOp<"continue">;

class LabelledOp<string mnemonic, string text> : HpcOp<mnemonic> {
  let summary = text;
  let arguments = (ins StrAttr:$label);
  let assemblyFormat = "$label attr-dict";
}
def GotoOp : LabelledOp<"goto", "`goto`">;
def LabelOp : LabelledOp<"label", "the target of a `goto`">;

#endif
