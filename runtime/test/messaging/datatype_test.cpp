#include "world.h"

#include <algorithm>
#include <random>

namespace {

using Addresses = std::vector<HPCM_Aint>;

HPCM_Datatype committed(HPCM_Datatype type) {
  HPCM_Type_commit(&type);
  return type;
}

/// The size, lower bound, extent, true lower bound and true extent.
Addresses measure(HPCM_Datatype type) {
  Addresses all{ask(HPCM_Type_size, type), 0, 0, 0, 0};
  HPCM_Type_get_extent(type, &all[1], &all[2]);
  HPCM_Type_get_true_extent(type, &all[3], &all[4]);
  return all;
}

/// The indices that `count` elements of a type of ints select, in order.
Ints selection(HPCM_Datatype type, int count) {
  constexpr int reach = 1 << 15;
  static const Ints indices = sequence(2 * reach, -reach);
  const int size = ask(HPCM_Pack_size, count, type, world);
  Ints packed(size / sizeof(int));
  int position = 0;
  HPCM_Pack(&indices[reach], count, committed(type), packed.data(), size, &position, world);
  EXPECT_EQ(position, size);
  return packed;
}

/// A type of ints, with the standard's type map kept beside it as a plain list.
struct Model {
  void add(const Model &part, int count, int offset) {
    for (int copy = 0; copy < count; ++copy)
      for (const int index : part.map)
        map.push_back(offset + copy * part.extent() + index);
  }
  int extent() const { return std::ranges::max(map) + 1 - std::ranges::min(map); }

  HPCM_Datatype type = HPCM_DATATYPE_NULL;
  Ints map;
};

Model randomType(std::mt19937 &random, int depth) {
  if (depth == 0)
    return {HPCM_INT, {0}};
  Model old = randomType(random, depth - 1);
  const int form = static_cast<int>(random() % 8);
  const int count = 1 + static_cast<int>(random() % 3);
  const int stride = static_cast<int>(random() % 9) - 3;
  const bool inBytes = form == 2 || form == 4 || form == 6 || form == 7;
  Ints lengths;
  Ints starts;
  Addresses bytes;
  Model made;
  for (int block = 0; block < count; ++block) {
    const bool listed = form == 3 || form == 4 || form == 7;
    lengths.push_back(form == 0              ? 1
                      : listed || block == 0 ? 1 + static_cast<int>(random() % 2)
                                             : lengths[0]);
    starts.push_back(form == 0  ? block
                     : form < 3 ? block * stride
                                : static_cast<int>(random() % 9) - 3);
    bytes.push_back(4L * starts.back());
    made.add(old, lengths.back(), starts.back() * (inBytes ? 1 : old.extent()));
  }
  const std::vector<HPCM_Datatype> types(count, old.type);
  switch (form) {
  case 0:
    HPCM_Type_contiguous(count, old.type, &made.type);
    break;
  case 1:
    HPCM_Type_vector(count, lengths[0], stride, old.type, &made.type);
    break;
  case 2:
    HPCM_Type_hvector(count, lengths[0], 4L * stride, old.type, &made.type);
    break;
  case 3:
    HPCM_Type_indexed(count, lengths.data(), starts.data(), old.type, &made.type);
    break;
  case 4:
    HPCM_Type_hindexed(count, lengths.data(), bytes.data(), old.type, &made.type);
    break;
  case 5:
    HPCM_Type_create_indexed_block(count, lengths[0], starts.data(), old.type, &made.type);
    break;
  case 6:
    HPCM_Type_create_hindexed_block(count, lengths[0], bytes.data(), old.type, &made.type);
    break;
  default:
    HPCM_Type_create_struct(count, lengths.data(), bytes.data(), types.data(), &made.type);
  }
  if (depth > 1)
    HPCM_Type_free(&old.type);
  return made;
}

TEST(Datatypes, RandomNestingsFollowTheirTypeMaps) {
  std::mt19937 random(me);
  for (int trial = 0; trial < 200; ++trial) {
    Model model = randomType(random, 1 + trial % 3);
    const long lower = 4L * std::ranges::min(model.map);
    const long extent = 4L * model.extent();
    ASSERT_EQ(measure(model.type),
              (Addresses{4 * std::ssize(model.map), lower, extent, lower, extent}));
    Model twice;
    twice.add(model, 2, 0);
    ASSERT_EQ(selection(model.type, 2), twice.map);
    HPCM_Type_free(&model.type);
  }
}

TEST(Datatypes, SubarraysSelectInBothOrders) {
  const Ints sizes{3, 4}, parts{2, 2}, starts{1, 2};
  const auto subarray = [&](int order) {
    return ask(HPCM_Type_create_subarray, 2, sizes.data(), parts.data(), starts.data(), order,
               HPCM_INT);
  };
  EXPECT_EQ(selection(subarray(HPCM_ORDER_C), 2), (Ints{6, 7, 10, 11, 18, 19, 22, 23}));
  EXPECT_EQ(selection(subarray(HPCM_ORDER_FORTRAN), 1), (Ints{7, 8, 10, 11}));
  EXPECT_EQ(measure(subarray(HPCM_ORDER_C)), (Addresses{16, 0, 48, 24, 24}));
}

TEST(Datatypes, StructsArePaddedUnlessAMarkerFixesTheirBounds) {
  const Ints ones(4, 1);
  const Addresses places{0, 8, -4, 10};
  const HPCM_Datatype fields[] = {HPCM_DOUBLE, HPCM_CHAR, HPCM_LB, HPCM_UB};
  EXPECT_EQ(measure(ask(HPCM_Type_create_struct, 2, ones.data(), places.data(), fields)),
            (Addresses{9, 0, 16, 0, 9}));
  const HPCM_Datatype marked = ask(HPCM_Type_struct, 4, ones.data(), places.data(), fields);
  const HPCM_Datatype three = ask(HPCM_Type_dup, ask(HPCM_Type_contiguous, 3, marked));
  EXPECT_EQ((Addresses{ask<HPCM_Aint>(HPCM_Type_lb, three), ask<HPCM_Aint>(HPCM_Type_ub, three),
                       ask<HPCM_Aint>(HPCM_Type_extent, three)}),
            (Addresses{-4, 38, 42}));
  EXPECT_EQ(measure(HPCM_SHORT_INT), (Addresses{6, 0, 8, 0, 8}));
}

TEST(Datatypes, AShortMessageFillsOnlyItsPartOfAFreedType) {
  for (const int rows : {3, 30000}) {
    HPCM_Datatype pairs = committed(ask(HPCM_Type_create_hvector, rows, 2, 12, HPCM_INT));
    HPCM_Datatype copy = ask(HPCM_Type_dup, pairs);
    Ints in(3 * rows, -1);
    HPCM_Request request = ask(HPCM_Irecv, in.data(), 1, copy, left, 0, world);
    HPCM_Type_free(&copy);
    const int sent = 2 * rows - 1;
    HPCM_Send(sequence(sent).data(), sent, HPCM_INT, right, 0, world);
    HPCM_Status status;
    HPCM_Wait(&request, &status);
    for (int i = 0; i < 3 * rows; ++i)
      ASSERT_EQ(in[i], i % 3 == 2 || i == 3 * rows - 2 ? -1 : i / 3 * 2 + i % 3);
    EXPECT_EQ(ask(HPCM_Get_count, &status, pairs), HPCM_UNDEFINED);
    EXPECT_EQ(ask(HPCM_Get_elements, &status, pairs), sent);
    HPCM_Type_free(&pairs);
  }
}

TEST(Datatypes, ResizedColumnsInterleaveInACollective) {
  const HPCM_Datatype column = ask(HPCM_Type_vector, 3, 1, ranks, HPCM_INT);
  const HPCM_Datatype narrow = committed(ask(HPCM_Type_create_resized, column, 0, 4));
  const Ints mine{me, ranks + me, 2 * ranks + me};
  Ints matrix(3 * ranks);
  HPCM_Allgather(mine.data(), 3, HPCM_INT, matrix.data(), 1, narrow, world);
  EXPECT_EQ(matrix, sequence(3 * ranks));
  Ints back(3);
  HPCM_Scatter(matrix.data(), 1, narrow, back.data(), 3, HPCM_INT, ranks - 1, world);
  EXPECT_EQ(back, mine);
}

TEST(Datatypes, AbsoluteAddressesPackAndUnpack) {
  int number = 7;
  double real = 2.5;
  const Ints ones(2, 1);
  const Addresses places{ask<HPCM_Aint>(HPCM_Get_address, &number),
                         ask<HPCM_Aint>(HPCM_Address, &real)};
  EXPECT_EQ(HPCM_Aint_add(places[0], HPCM_Aint_diff(places[1], places[0])), places[1]);
  const HPCM_Datatype fields[] = {HPCM_INT, HPCM_DOUBLE};
  const HPCM_Datatype both =
      committed(ask(HPCM_Type_create_struct, 2, ones.data(), places.data(), fields));
  char packed[12];
  HPCM_Sendrecv(HPCM_BOTTOM, 1, both, right, 0, packed, 12, HPCM_PACKED, left, 0, world,
                HPCM_STATUS_IGNORE);
  int position = 0;
  HPCM_Unpack(packed, 12, &position, &(number = 0), 1, HPCM_INT, world);
  HPCM_Unpack(packed, 12, &position, &(real = 0), 1, HPCM_DOUBLE, world);
  EXPECT_EQ(number + real + position, 21.5);

  char name[HPCM_MAX_OBJECT_NAME];
  HPCM_Type_set_name(both, "both");
  EXPECT_EQ(ask(HPCM_Type_get_name, both, name), 4);
  ask(HPCM_Type_get_name, HPCM_DOUBLE, name);
  EXPECT_STREQ(name, "MPI_DOUBLE");
  EXPECT_EQ(ask(HPCM_Type_size, ask(HPCM_Type_create_hindexed, 0, nullptr, nullptr, HPCM_INT)), 0);
}

TEST(Datatypes, External32IsBigEndianWithTheStandardsSizes) {
  const ReturnErrors returning;
  struct Record {
    short tag;
    long count;
    float pair[2];
    long double weight;
  } record{0x0102, -2, {1.0F, -2.0F}, 1.5L}, copy{};
  const Ints ones(4, 1);
  const Addresses places{offsetof(Record, tag), offsetof(Record, count), offsetof(Record, pair),
                         offsetof(Record, weight)};
  const HPCM_Datatype members[] = {HPCM_SHORT, HPCM_LONG, HPCM_C_FLOAT_COMPLEX, HPCM_LONG_DOUBLE};
  HPCM_Datatype type =
      committed(ask(HPCM_Type_create_struct, 4, ones.data(), places.data(), members));
  std::vector<unsigned char> expected{1, 2,    0xff, 0xff, 0xff, 0xfe, 0x3f, 0x80, 0,
                                      0, 0xc0, 0,    0,    0,    0x3f, 0xff, 0x80};
  expected.resize(30);
  std::vector<unsigned char> packed(ask<HPCM_Aint>(HPCM_Pack_external_size, "external32", 1, type));
  EXPECT_EQ(ask<HPCM_Aint>(HPCM_Pack_external, "external32", &record, 1, type, packed.data(), 30),
            30);
  EXPECT_EQ(packed, expected);

  HPCM_Aint position = 0;
  HPCM_Unpack_external("external32", packed.data(), 30, &position, &copy, 1, type);
  EXPECT_TRUE(copy.tag == 0x0102 && copy.count == -2 && copy.pair[1] == -2 && copy.weight == 1.5L);
  record.count = 1L << 40;
  position = 0;
  EXPECT_EQ(HPCM_Pack_external("external32", &record, 1, type, packed.data(), 30, &position),
            HPCM_ERR_CONVERSION);
  EXPECT_EQ(HPCM_Pack_external_size("internal", 1, type, &position), HPCM_ERR_UNSUPPORTED_DATAREP);
  HPCM_Type_free(&type);
}

} // namespace
