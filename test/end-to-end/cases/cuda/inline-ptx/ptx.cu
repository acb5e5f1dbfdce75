// Common inline PTX. The expected values follow from the PTX manual.
#include <cstdio>

#define FIELD(to, bits, start, length) \
    asm("bfe.u32 %0, %1, %2, %3;" : "=r"(to) : "r"(bits), "r"(start), "n"(length))

__device__ __forceinline__ unsigned laneId()
{
    unsigned id;
    asm volatile("mov.u32 %0, %laneid;" : "=r"(id));
    return id;
}

__global__ void lanes(unsigned *out)
{
    unsigned below, above, row;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
    asm("mov.u32 %0, %%lanemask_gt;" : "=r"(above));
    asm("mov.u32 %0, %%tid.y;" : "=r"(row));
    if (threadIdx.x == 5 && threadIdx.y == 3) {
        out[0] = laneId();
        out[1] = below;
        out[2] = above;
        out[3] = row;
    }
}

__global__ void bits(unsigned *out, unsigned word, unsigned far)
{
    FIELD(out[0], word, 4, 12);
    FIELD(out[1], word, far, 8);
    asm("bfe.s32 %0, %1, 8, 8;" : "=r"(out[2]) : "r"(word));
    asm("bfe.s32 %0, %1, 28, 8;" : "=r"(out[3]) : "r"(word));
    asm("bfi.b32 %0, %2, %1, 8, 4;" : "=r"(out[4]) : "r"(word), "r"(far + 1));
    asm("prmt.b32 %0, %1, %2, 0x9403;" : "=r"(out[5]) : "r"(word), "r"(far));
    asm("shl.b32 %0, %1, %2;" : "=r"(out[6]) : "r"(word), "r"(far));
    asm("bfind.u32 %0, %1;" : "=r"(out[7]) : "r"(far));
    asm("popc.b32 %0, %1;" : "=r"(out[8]) : "r"(word));
    asm("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(out[9]) : "r"(word), "r"(word), "r"(far));
}

__global__ void moves(unsigned *out, double value)
{
    int low, high;
    asm volatile("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "d"(value));
    asm volatile("mov.b64 %0, {%1,%2};" : "=d"(value) : "r"(low), "r"(high + 0x100000));
    float narrow = value;
    asm("mov.b32 %0, %1;" : "=r"(out[2]) : "f"(narrow));
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(narrow) : "f"(narrow));
    out[0] = high;
    out[1] = value;
    out[3] = narrow + 0.5f;
}

__global__ void loads(unsigned *out, const float *in)
{
    float one;
    float4 four;
    int byte;
    asm volatile("prefetch.global.L2 [%0];" ::"l"(in));
    asm("ld.global.nc.f32 %0, [%1+4];" : "=f"(one) : "l"(in));
    asm volatile("{\n\t"
                 "ld.global.cg.v4.f32 {%0, %1, %2, %3}, [%4];\n"
                 "}"
                 : "=f"(four.x), "=f"(four.y), "=f"(four.z), "=f"(four.w)
                 : "l"(in + 4));
    asm("ld.global.cs.s8 %0, [%1+2];" : "=r"(byte) : "l"(in + 1));
    asm volatile("st.global.cs.v2.u32 [%0], {%1, %2};" ::"l"(out), "r"((unsigned)one), "r"(byte) : "memory");
    asm volatile("membar.gl;");
    asm volatile("" ::: "memory");
    asm volatile("st.global.cg.u32 [%0], %1;" ::"l"(&out[2]), "r"((int)(four.x + four.w)) : "memory");
}

static void show(const char *name, const unsigned *out, int count)
{
    printf("%s%s", name, cudaDeviceSynchronize() == cudaSuccess ? "" : " failed");
    for (int i = 0; i < count; i++)
        printf(" %x", out[i]);
    printf("\n");
}

int main()
{
    unsigned *out;
    float *in;
    cudaMallocManaged(&out, 10 * sizeof *out);
    cudaMallocManaged(&in, 8 * sizeof *in);
    for (int i = 0; i < 8; i++)
        in[i] = i;
    lanes<<<1, dim3(16, 4)>>>(out);
    show("lanes", out, 4);
    bits<<<1, 1>>>(out, 0x9234abcd, 40);
    show("bits", out, 10);
    moves<<<1, 1>>>(out, 1.5);
    show("moves", out, 4);
    loads<<<1, 1>>>(out, in);
    show("loads", out, 3);
}
