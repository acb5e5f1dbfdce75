#include "kernels.h"

#include <algorithm>

namespace {

TEST(Atomics, LoseNoUpdate) {
  struct {
    int sum = 0, difference = 0, least = 99, swapped = 0;
    unsigned up = 0, down = 0, ands = ~0U, ors = 0, xors = 0;
    long long most = -1;
    float halves = 0;
    double quarters = 0;
  } totals;
  const int count = 200 * 100;
  Ints tickets = resultsOf(200, 100, [&] {
    atomicSub(&totals.difference, 2);
    atomicMin(&totals.least, -IN_GRID);
    atomicMax_system(&totals.most, IN_GRID * (1LL << 32));
    atomicInc(&totals.up, 6);
    atomicDec(&totals.down, 6);
    atomicAnd(&totals.ands, ~(1U << threadIdx.x % 8));
    atomicOr(&totals.ors, 1U << threadIdx.x % 8);
    atomicXor(&totals.xors, IN_GRID + 1);
    atomicAdd(&totals.halves, 0.5);
    atomicAdd(&totals.quarters, 0.25);
    __threadfence();
    for (int guess = 0, seen = 0; (seen = atomicCAS(&totals.swapped, guess, guess + 3)) != guess;)
      guess = seen;
    return atomicAdd(&totals.sum, 1);
  });
  std::sort(tickets.begin(), tickets.end());
  EXPECT_EQ(tickets, tabulate(count, [](int i) { return i; }));
  EXPECT_EQ(totals.difference, -2 * count);
  EXPECT_EQ(totals.least, 1 - count);
  EXPECT_EQ(totals.most, (count - 1) * (1LL << 32));
  EXPECT_EQ(totals.up, count % 7U);
  EXPECT_EQ(totals.down, 7 - count % 7U);
  EXPECT_EQ(totals.ands, ~0xffU);
  EXPECT_EQ(totals.ors, 0xffU);
  EXPECT_EQ(totals.xors, unsigned(count));
  EXPECT_EQ(totals.halves, count * 0.5);
  EXPECT_EQ(totals.quarters, count * 0.25);
  EXPECT_EQ(totals.swapped, 3 * count);
}

TEST(Atomics, CompareBitsAndReturnTheOldValue) {
  float value = NAN;
  EXPECT_TRUE(std::isnan(atomicAdd(&value, 1)));
  EXPECT_TRUE(std::isnan(atomicExch(&value, -0.0F)));
  atomicAdd_block(&value, 0.0F);
  EXPECT_FALSE(std::signbit(value));
}

TEST(Math, MinAndMaxFollowCuda) {
  using namespace std;
  EXPECT_EQ(min(-1, 2), -1);
  EXPECT_EQ(min(-1, 2U), 2U);
  EXPECT_EQ(max(size_t(3), size_t(4)), 4U);
  EXPECT_EQ(max(1.5F, 2.5), 2.5);
  EXPECT_EQ(min(NAN, 1.0F), 1.0F);
  EXPECT_EQ(max(1.0F, NAN), 1.0F);
  EXPECT_EQ(ullmax(1, ~0ULL), ~0ULL);
}

TEST(Math, HandlesBits) {
  EXPECT_EQ(__popcll(~0ULL), 64);
  EXPECT_EQ(__ffs(0), 0);
  EXPECT_EQ(__ffsll(1LL << 40), 41);
  EXPECT_EQ(__clz(0), 32);
  EXPECT_EQ(__clzll(1), 63);
  EXPECT_EQ(__brev(0x12345678), 0x1e6a2c48U);
  EXPECT_EQ(__brevll(6), 3ULL << 61);
  EXPECT_EQ(__byte_perm(0x33221100, 0x77665544, 0x0572), 0x00557722U);
  EXPECT_EQ(__mul24(0x7fffffff, 5), -5);
  EXPECT_EQ(__umul24(0x1000002, 3), 6U);
  EXPECT_EQ(__mulhi(-1, 1), -1);
  EXPECT_EQ(__umul64hi(~0ULL, 4), 3U);
  EXPECT_EQ(__sad(-3, 4, 1), 8U);
  EXPECT_EQ(__float_as_int(1), 0x3f800000);
  EXPECT_EQ(__longlong_as_double(__double_as_longlong(2.5)), 2.5);
  EXPECT_EQ(__hiloint2double(__double2hiint(-0.1), __double2loint(-0.1)), -0.1);
}

TEST(Math, RoundsAndClamps) {
  EXPECT_EQ(__float2int_rn(2.5F), 2);
  EXPECT_EQ(__float2int_rz(-2.7F), -2);
  EXPECT_EQ(__double2int_rd(-2.1), -3);
  EXPECT_EQ(__double2ll_ru(2.1), 3);
  EXPECT_EQ(__float2int_rn(1e20F), INT_MAX);
  EXPECT_EQ(__float2uint_rz(-4), 0U);
  EXPECT_EQ(__saturatef(NAN), 0);
  EXPECT_EQ(__saturatef(7), 1);
}

TEST(Math, HasTheFunctionsThatCLacks) {
  EXPECT_EQ(rsqrtf(4), 0.5);
  EXPECT_EQ(rcbrt(8.0), 0.5);
  EXPECT_EQ(sinpi(1e9), 0);
  EXPECT_EQ(cospi(3.0), -1);
  EXPECT_EQ(cospif(0.5F), 0);
  EXPECT_NEAR(sinpi(-5.0 / 6), -0.5, 1e-15);
  EXPECT_NEAR(normcdf(1.0), 0.841344746068543, 1e-15);
  EXPECT_DOUBLE_EQ(norm3d(2, 3, 6), 7);
  EXPECT_FLOAT_EQ(__expf(__logf(3)), 3);
  EXPECT_FLOAT_EQ(__fdividef(__powf(2, 3), 4), 2);
}

TEST(Vectors, HaveCudasLayout) {
  EXPECT_EQ(sizeof(float3), 12U);
  EXPECT_EQ((Ints{alignof(uchar4), alignof(short4), alignof(float2), alignof(float3),
                  alignof(float4), alignof(double2), alignof(double4)}),
            (Ints{4, 8, 8, 4, 16, 16, 16}));
  const double4 vector = make_double4(1, 2, 3, 4);
  EXPECT_EQ(__ldg(&vector).w, 4);
  EXPECT_EQ(uint3(dim3(5)).z, 1U);
}

} // namespace
