#include "kernels.h"

#include <cfloat>
#include <cmath>

namespace {

void expectClose(double got, double wanted, double tolerance = 2e-15) {
  EXPECT_NEAR(got, wanted, tolerance * std::fabs(wanted));
}

TEST(SpecialFunctions, InversesUndoTheirFunctions) {
  for (const double x : {1e-300, 1e-9, 0.1, 0.47, 0.48, 0.9, -0.3, -1.0})
    expectClose(erfinv(std::erf(x)), x);
  for (const double x : {-1.0, -0.4, 0.3, 0.48, 1.0, 3.0, 9.9, 10.1, 26.0})
    expectClose(erfcinv(std::erfc(x)), x);
  expectClose(normcdfinv(0.975), 1.959963984540054);
  EXPECT_EQ(erfinv(-1.0), -HUGE_VAL);
  EXPECT_EQ(erfcinv(0.0), HUGE_VAL);
  EXPECT_EQ(normcdfinvf(1), HUGE_VALF);
  EXPECT_TRUE(std::isnan(erfinv(1.5)) && std::isnan(erfcinv(-0.1)) && std::isnan(erfcinv(2.1)));
}

TEST(SpecialFunctions, AgreeWithWiderArithmetic) {
  for (const long double x : {-20.0, -1.0, 0.0, 0.7, 9.9, 10.1, 30.0, 100.0})
    expectClose(erfcx(double(x)), double(std::exp(x * x) * std::erfc(x)));
  for (const long double x : {0.0, 0.5, 7.0, 24.9, 25.1, 300.0, 712.0}) {
    expectClose(cyl_bessel_i0(-double(x)), double(std::cyl_bessel_il(0, x)), 5e-15);
    expectClose(cyl_bessel_i1(-double(x)), -double(std::cyl_bessel_il(1, x)), 5e-15);
  }
  EXPECT_EQ(cyl_bessel_i0(HUGE_VAL), HUGE_VAL);
  const double parts[] = {2e300, 3e300, 6e300};
  expectClose(norm(3, parts), 7e300);
  EXPECT_EQ(rnorm4df(1, 1, 1, 1), 0.5F);
}

TEST(DirectedRounding, BracketsTheExactResult) {
  EXPECT_EQ(__fadd_rd(1, 1e-20F), 1);
  EXPECT_EQ(__fadd_ru(1, 1e-20F), std::nextafter(1.0F, 2.0F));
  EXPECT_EQ(__dsub_rz(-1, -1e-20), std::nextafter(-1.0, 0.0));
  EXPECT_EQ(__ddiv_ru(1, 3), std::nextafter(__drcp_rd(3), 1.0));
  EXPECT_EQ(__fsqrt_ru(2), std::nextafter(__fsqrt_rz(2), 2.0F));
  EXPECT_EQ(__fmul_rz(FLT_MAX, 2), FLT_MAX);
  EXPECT_EQ(__fma_ru(1e-200, 1e-200, 0), DBL_TRUE_MIN);
  EXPECT_EQ(__int2float_rz(16777219), 16777218.0F);
  EXPECT_EQ(__ull2double_rd(~0ULL), 0x1p64 - 2048);
  EXPECT_EQ(__double2float_ru(0.7), std::nextafter(0.7F, 1.0F));
  EXPECT_EQ(__float2ull_rn(-3), 0U);
  EXPECT_EQ(fegetround(), FE_TONEAREST);
}

TEST(PackedIntegers, WorkPartByPart) {
  EXPECT_EQ(__vadd4(0xff017f80, 0x01010101), 0x00028081U);
  EXPECT_EQ(__vaddss4(0xff017f80, 0x010101ff), 0x00027f80U);
  EXPECT_EQ(__vsubus2(0x00010005, 0x00020003), 2U);
  EXPECT_EQ(__vabsss4(0x80ff0100), 0x7f010100U);
  EXPECT_EQ(__vcmplts4(0xff000102, 0x00ff0103), 0xff0000ffU);
  EXPECT_EQ(__vsetltu4(0xff000102, 0x00ff0103), 0x00010001U);
  EXPECT_EQ(__vavgs2(0xffff0001, 0xfffe0002), 0xfffe0002U);
  EXPECT_EQ(__vsadu4(0xff000102, 0x00ff0103), 511U);
  EXPECT_EQ(__dp4a(make_char4(1, -2, 3, 4), make_char4(5, 6, -7, 8), 100), 104);
  EXPECT_EQ(__dp2a_hi(0x00020003U, 0xff010000U, 1U), 514U);
  EXPECT_EQ(__funnelshift_l(0x80000000, 1, 33), 3U);
  EXPECT_EQ(__funnelshift_rc(5, 7, 40), 7U);
  EXPECT_EQ(__hadd(INT_MAX, INT_MAX), INT_MAX);
  EXPECT_EQ(__rhadd(-1, -2), -1);
}

TEST(CacheHints, AreOrdinaryAccesses) {
  double cell = 0;
  __stcs(&cell, 2);
  EXPECT_EQ(__ldcg(&cell), 2);
  __stwt(&cell, __ldca(&cell) + 1);
  EXPECT_EQ(__ldcv(&cell), 3);
}

} // namespace
