// The containers of libstdc++ are records and pointers like any other. Only their links need help,
// since they point to a base that lacks the element.
#include "TypeLayouts.h"

#include "hpcm/Dialect/SourceFacts.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

constexpr uint64_t word = 8;

StringRef nameOf(const RecordDecl *record) {
  if (const TypedefNameDecl *alias = record->getTypedefNameForAnonDecl())
    return alias->getName();
  return record->getIdentifier() ? record->getName() : "";
}

QualType argumentOf(const RecordDecl *record, unsigned index) {
  const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  const bool isType = instance && index < instance->getTemplateArgs().size() &&
                      instance->getTemplateArgs()[index].getKind() == TemplateArgument::Type;
  return isType ? instance->getTemplateArgs()[index].getAsType() : QualType();
}

bool derivesFrom(const RecordDecl *record, ArrayRef<StringRef> names) {
  const auto *derived = dyn_cast<CXXRecordDecl>(record);
  return (record->isInStdNamespace() && llvm::is_contained(names, nameOf(record))) ||
         (derived && llvm::any_of(derived->bases(), [&](const CXXBaseSpecifier &base) {
            return derivesFrom(base.getType()->getAsRecordDecl(), names);
          }));
}

const RecordDecl *definitionOf(QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  record = record ? record->getDefinition() : nullptr;
  return record && !record->isInvalidDecl() && !record->isDependentType() ? record : nullptr;
}

/// The base class of nodes that a container's own fields point to.
const RecordDecl *findNodeBase(const RecordDecl *record, int depth = 0) {
  if (llvm::is_contained(
          {"_Rb_tree_node_base", "_List_node_base", "_Hash_node_base", "_Fwd_list_node_base"},
          nameOf(record)))
    return record;
  SmallVector<QualType> inner;
  if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
    for (const CXXBaseSpecifier &base : derived->bases())
      inner.push_back(base.getType());
  for (const FieldDecl *field : record->fields())
    inner.push_back(field->getType());
  for (const QualType type : inner)
    if (const RecordDecl *each = definitionOf(type); each && depth < 4)
      if (const RecordDecl *found = findNodeBase(each, depth + 1))
        return found;
  return nullptr;
}

} // namespace

TypeLayouts::TypeLayouts(ASTContext &ast, SourceMap &map)
    : ast(ast), map(map), mangler(ast.createMangleContext()) {
  layouts["byte"] = {"number", 1};
  layouts["device object"] = {"handle"};
  layouts["device object *"] = {"pointer", word, "device object"};
  layouts["text"] = {"pointer", word, "byte"};
}

void TypeLayouts::noteObject(mlir::Operation *op, QualType type) {
  op->setAttr(hpc::layoutAttribute, mlir::StringAttr::get(op->getContext(), keyOf(type)));
  const RecordDecl *record = definitionOf(ast.getBaseElementType(type));
  const auto *withMembers = dyn_cast_or_null<CXXRecordDecl>(record);
  if (ast.getBaseElementType(type).isConstQualified() &&
      !(withMembers && withMembers->hasMutableFields()))
    op->setAttr(hpc::constantAttribute, mlir::UnitAttr::get(op->getContext()));
}

void TypeLayouts::noteVariable(mlir::Operation *op, const VarDecl *variable) {
  if (const VarDecl *definition = variable->getDefinition())
    variable = definition;
  noteObject(op, variable->getType().getNonReferenceType());
  const Expr *value = variable->getInit();
  const bool runsCode = ast.getLangOpts().CPlusPlus && variable->hasGlobalStorage() &&
                        ((value && !variable->hasConstantInitialization() &&
                          !value->isConstantInitializer(ast, /*ForRef=*/false)) ||
                         variable->needsDestruction(ast));
  const auto *function = dyn_cast<FunctionDecl>(variable->getDeclContext());
  const bool isInInline = ast.getLangOpts().CPlusPlus && variable->isStaticLocal() && function &&
                          (function->isInlined() || function->isTemplateInstantiation());
  for (auto [name, holds] :
       {std::pair(hpc::runsCodeAttribute, runsCode),
        {hpc::inInlineAttribute, isInInline},
        {hpc::staticAttribute, variable->hasGlobalStorage()},
        {hpc::referenceAttribute, variable->getType()->isReferenceType()},
        {hpc::threadLocalAttribute, variable->getTLSKind() != VarDecl::TLS_None ||
                                        variable->hasAttr<OMPThreadPrivateDeclAttr>()}})
    if (holds)
      op->setAttr(name, mlir::UnitAttr::get(op->getContext()));
}

void TypeLayouts::noteCast(QualType from, QualType to) {
  if (!from->isPointerType() || !to->isPointerType())
    return;
  from = from->getPointeeType();
  to = to->getPointeeType();
  if (!ast.hasSameUnqualifiedType(from, to) && holdsPointers(to))
    casts.emplace(keyOf(from), keyOf(to));
}

bool TypeLayouts::holdsPointers(QualType type) {
  type = ast.getBaseElementType(type);
  const RecordDecl *record = definitionOf(type);
  if (!record)
    return type->isPointerOrReferenceType() || type->isMemberFunctionPointerType();
  const auto *derived = dyn_cast<CXXRecordDecl>(record);
  auto holds = [&](const auto &part) { return holdsPointers(part.getType()); };
  return llvm::any_of(llvm::make_pointee_range(record->fields()), holds) ||
         (derived && (derived->isDynamicClass() || llvm::any_of(derived->bases(), holds)));
}

std::string TypeLayouts::keyOf(QualType written) {
  // These handles are numbers by their type.
  for (const auto *alias = ast.getBaseElementType(written)->getAs<TypedefType>(); alias;
       alias = alias->desugar()->getAs<TypedefType>())
    if (llvm::is_contained({"hpcmTextureObject_t", "hpcmSurfaceObject_t"},
                           alias->getDecl()->getName()))
      return "device object *";
  QualType type = ast.getBaseElementType(written).getAtomicUnqualifiedType().getCanonicalType();
  type = type.getUnqualifiedType();
  if (auto known = keys.find(type.getTypePtr()); known != keys.end())
    return known->second;
  PrintingPolicy policy = ast.getPrintingPolicy();
  policy.SuppressTagKeyword = true;
  std::string key = type.getAsString(policy);
  // Two functions may each have a class of one name.
  while (!layouts.try_emplace(key).second)
    key += "'";
  pending.push_back(type);
  return keys[type.getTypePtr()] = key;
}

hpc::Layout TypeLayouts::describe(QualType type) {
  if (type->isPointerOrReferenceType())
    return {"pointer", word, keyOf(type->getPointeeType())};
  if (type->isMemberFunctionPointerType())
    return {"record", 2 * word, "", {{0, 1, keyOf(ast.VoidPtrTy), ""}, {word, word, "byte", ""}}};
  const RecordDecl *record = type->getAsRecordDecl();
  if (record && nameOf(record) == "_IO_FILE")
    return {"file"};
  if (record && !definitionOf(type))
    return {"handle"};
  if (type->isIncompleteType() || type->isFunctionType() || type->isDependentType() ||
      type->isPlaceholderType() || type->containsErrors())
    return {"unknown"};
  const auto size = uint64_t(ast.getTypeSizeInChars(type).getQuantity());
  if (record)
    return describeRecord(definitionOf(type), size);
  // The x87's numbers end in padding.
  if (type->isRealFloatingType() &&
      &ast.getFloatTypeSemantics(type) == &llvm::APFloat::x87DoubleExtended())
    return {"record", size, "", {{0, 10, "byte", ""}}};
  return {type->isRealFloatingType() && size >= 4 ? "real" : "number", size};
}

std::string TypeLayouts::runtimeNameOf(const RecordDecl *record) {
  const auto *derived = dyn_cast<CXXRecordDecl>(record);
  std::string name;
  if (llvm::raw_string_ostream stream(name); derived && derived->isDynamicClass())
    mangler->mangleCXXRTTIName(ast.getCanonicalTagType(record), stream);
  return StringRef(name).substr(strlen("_ZTS")).str();
}

std::optional<hpc::Layout> TypeLayouts::describeKnown(const RecordDecl *record, uint64_t size) {
  const StringRef name = nameOf(record);
  const QualType first = argumentOf(record, 0);
  const bool isOwn = map.isInTree(record->getLocation());
  if (derivesFrom(record, {"ios_base", "basic_streambuf"})) {
    if (isOwn)
      return hpc::Layout{"refused", size, "a stream of the program's own class"};
    const bool isKept =
        (name.ends_with("fstream") || name.ends_with("stringstream")) && first->isCharType();
    return hpc::Layout{isKept ? "stream" : "ignored", size, runtimeNameOf(record)};
  }
  if (isOwn)
    return std::nullopt;
  if (derivesFrom(record, {"thread", "jthread", "__basic_future"}))
    return hpc::Layout{"refused", size, "a thread"};
  if (derivesFrom(record, {"locale", "random_device"}) || name.ends_with("DeviceProp") ||
      llvm::is_contained({"pthread_mutex_t", "pthread_cond_t", "pthread_rwlock_t", "omp_lock_t",
                          "omp_nest_lock_t", "__va_list_tag", "__jmp_buf_tag"},
                         name))
    return hpc::Layout{"ignored", size};
  if (first.isNull())
    return std::nullopt;
  if (llvm::is_contained({"_Rb_tree", "_Hashtable"}, name) &&
      (first->isPointerType() ||
       (definitionOf(first) && nameOf(definitionOf(first)).ends_with("_ptr"))))
    return hpc::Layout{"refused", size, "a container whose order comes from addresses"};
  if (llvm::is_contained({"__aligned_buffer", "__aligned_membuf"}, name) && !first->isArrayType())
    return hpc::Layout{"record", size, "", {{0, 1, keyOf(first), ""}}};
  if (name == "vector" && record->isInStdNamespace() && size == 3 * word &&
      !first->isIncompleteType())
    return hpc::Layout{"vector", size, keyOf(first)};
  return std::nullopt;
}

hpc::Layout TypeLayouts::describeRecord(const RecordDecl *record, uint64_t size) {
  if (std::optional<hpc::Layout> known = describeKnown(record, size))
    return *known;
  if (record->isUnion())
    return holdsPointers(ast.getCanonicalTagType(record))
               ? hpc::Layout{"overlay", size}
               : hpc::Layout{"record", size, "", {{0, size, "byte", ""}}};
  hpc::Layout layout{"record", size, runtimeNameOf(record)};
  addFields(record, 0, /*isWhole=*/true, {}, layout);
  return layout;
}

TypeLayouts::Node TypeLayouts::nodeOf(const RecordDecl *container) {
  const StringRef name = nameOf(container);
  const bool hasKey = name == "_Rb_tree" || name == "_Hashtable";
  if (!hasKey && name != "_List_base" && name != "_Fwd_list_base")
    return {};
  const QualType element = argumentOf(container, hasKey);
  const RecordDecl *base = findNodeBase(container);
  if (!base || element.isNull() || element->isIncompleteType())
    return {};
  const Node node{base, (nameOf(base) + " of " + keyOf(element)).str()};
  if (!layouts.try_emplace(node.key).second)
    return node;
  const uint64_t offset = llvm::alignTo(ast.getASTRecordLayout(base).getSize().getQuantity(),
                                        ast.getTypeAlignInChars(element).getQuantity());
  hpc::Layout layout{"node", offset + ast.getTypeSizeInChars(element).getQuantity()};
  addFields(base, 0, /*isWhole=*/true, node, layout);
  layout.parts.push_back({offset, 1, keyOf(element), ""});
  layouts[node.key] = layout;
  return node;
}

std::optional<std::string> TypeLayouts::keyOfLink(QualType type, const Node &node) {
  if (node.base && definitionOf(type) == node.base)
    return node.key;
  const auto target =
      type->isPointerType() ? keyOfLink(type->getPointeeType(), node) : std::nullopt;
  if (!target)
    return std::nullopt;
  layouts[*target + " *"] = {"pointer", word, *target};
  return *target + " *";
}

void TypeLayouts::addFields(const RecordDecl *record, uint64_t offset, bool isWhole, Node node,
                            hpc::Layout &layout) {
  if (Node own = nodeOf(record); own.base)
    node = std::move(own);
  const ASTRecordLayout &placed = ast.getASTRecordLayout(record);
  auto addBase = [&](const CXXRecordDecl *base, CharUnits at) {
    const auto size = uint64_t(ast.getASTRecordLayout(base).getSize().getQuantity());
    if (describeKnown(base, size))
      layout.parts.push_back(
          {offset + at.getQuantity(), 1, keyOf(ast.getCanonicalTagType(base)), ""});
    else
      addFields(base, offset + at.getQuantity(), /*isWhole=*/false, node, layout);
  };
  if (const auto *derived = dyn_cast<CXXRecordDecl>(record)) {
    if (placed.hasOwnVFPtr() || placed.isPrimaryBaseVirtual())
      layout.parts.push_back({offset, 1, keyOf(ast.VoidPtrTy), ""});
    for (const CXXBaseSpecifier &base : derived->bases())
      if (const CXXRecordDecl *each = base.getType()->getAsCXXRecordDecl(); !base.isVirtual())
        addBase(each, placed.getBaseClassOffset(each));
    for (const CXXBaseSpecifier &base : derived->vbases())
      if (const CXXRecordDecl *each = base.getType()->getAsCXXRecordDecl(); isWhole)
        addBase(each, placed.getVBaseClassOffset(each));
  }
  for (const FieldDecl *field : record->fields())
    if (!field->isBitField() && !field->isZeroSize(ast))
      addField(field, offset + placed.getFieldOffset(field->getFieldIndex()) / 8, node, layout);
    else if (field->isBitField() && !field->isUnnamedBitField()) {
      const uint64_t bit = placed.getFieldOffset(field->getFieldIndex());
      layout.parts.push_back(
          {offset + bit / 8, llvm::divideCeil(bit % 8 + field->getBitWidthValue(), 8), "byte", ""});
    }
}

void TypeLayouts::addField(const FieldDecl *field, uint64_t offset, const Node &node,
                           hpc::Layout &layout) {
  const QualType type = field->getType();
  const bool isOwn = map.isInTree(field->getLocation());
  const RecordDecl *record = definitionOf(type);
  if (node.base && record && findNodeBase(record))
    return addFields(record, offset, /*isWhole=*/true, node, layout);
  // Nothing says how long a last array without a size is.
  if (type->isIncompleteArrayType()) {
    if (holdsPointers(type))
      layout = {"refused", layout.size, "a record that ends in pointers of no fixed number"};
    return;
  }
  const ConstantArrayType *array = ast.getAsConstantArrayType(type);
  const bool isText =
      field->getName() == "_M_p" && type->isPointerType() && type->getPointeeType()->isCharType();
  layout.parts.push_back({offset, array ? ast.getConstantArrayElementCount(array) : 1,
                          isText ? "text" : keyOfLink(type, node).value_or(keyOf(type)),
                          isOwn ? field->getName().str() : ""});
}

void TypeLayouts::finish(hpc::UnitOp unit) {
  // What a pointer to a base may lead to. Shared pointers have their counts in such objects.
  for (const clang::Type *type : llvm::to_vector(ast.getTypes()))
    if (const auto *record = isa<RecordType>(type) && !type->isDependentType()
                                 ? dyn_cast_or_null<CXXRecordDecl>(definitionOf({type, 0}))
                                 : nullptr;
        record && record->isDynamicClass() && !record->isAbstract() &&
        (map.isInTree(record->getLocation()) || nameOf(record).starts_with("_Sp_counted") ||
         nameOf(record).ends_with("stream")))
      keyOf({type, 0});
  for (; !pending.empty(); pending.pop_front()) {
    hpc::Layout layout = describe(pending.front());
    layouts[keyOf(pending.front())] = std::move(layout);
  }
  mlir::Builder builder(unit);
  SmallVector<mlir::NamedAttribute> described;
  for (const auto &[key, layout] : layouts)
    described.emplace_back(builder.getStringAttr(key), layout.toAttribute(unit.getContext()));
  unit->setAttr(hpc::layoutsAttribute, builder.getDictionaryAttr(described));
  SmallVector<StringRef> pairs;
  for (const auto &[from, to] : casts)
    pairs.append({from, to});
  unit->setAttr(hpc::castsAttribute, builder.getStrArrayAttr(pairs));
}

} // namespace hpcm::frontend
