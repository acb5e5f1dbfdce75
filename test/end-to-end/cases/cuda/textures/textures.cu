// Texture references and objects, arrays and surfaces. Each expected number follows by hand from
// the rules in the CUDA programming guide.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                                        \
    do {                                                                   \
        cudaError_t error = call;                                          \
        if (error != cudaSuccess) {                                        \
            printf("line %d: %s\n", __LINE__, cudaGetErrorName(error));    \
            exit(1);                                                       \
        }                                                                  \
    } while (0)

typedef texture<float, 2> Plane;

texture<float> line;
static texture<int2, 1, cudaReadModeElementType> doubles;
texture<uchar4, cudaTextureType1D, cudaReadModeNormalizedFloat> colours;
Plane plane, pitched;
texture<short, 3> volume;

__device__ float results[8];

__device__ double fetchDouble(texture<int2, 1> from, int index)
{
    int2 halves = tex1Dfetch(from, index);
    return __longlong_as_double((long long)halves.y << 32 | (unsigned)halves.x);
}

__global__ void readLine(int first) { results[threadIdx.x] = tex1Dfetch(line, first + threadIdx.x); }

__global__ void readOthers()
{
    float4 colour = tex1Dfetch(colours, 1);
    results[0] = fetchDouble(doubles, 1);
    results[1] = colour.x;
    results[2] = colour.w;
    results[3] = tex2D(pitched, 3, 1);
    results[4] = tex3D(volume, 1, 2, 1);
    results[5] = tex3D(volume, 9, -1, 0);
}

__global__ void readPlane(float x, float step, float y)
{
    results[threadIdx.x] = tex2D(plane, x + step * threadIdx.x, y);
}

__global__ void readObject(cudaTextureObject_t texture, float x, float step)
{
    results[threadIdx.x] = tex2D<float>(texture, x + step * threadIdx.x, 0.25f);
}

__global__ void doubleSurface(cudaSurfaceObject_t surface)
{
    float value;
    surf2Dread(&value, surface, 4 * threadIdx.x, 1, cudaBoundaryModeClamp);
    surf2Dwrite(2 * value, surface, 4 * threadIdx.x, 0, cudaBoundaryModeZero);
}

static void show(const char *what, int count)
{
    float values[8];
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyFromSymbol(values, results, sizeof values));
    printf("%s:", what);
    for (int i = 0; i < count; i++)
        printf(" %g", values[i]);
    printf("\n");
}

template <class T, int N>
static T *toDevice(const T (&values)[N])
{
    T *device;
    CHECK(cudaMalloc(&device, sizeof values));
    CHECK(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice));
    return device;
}

static const float numbers[] = {10, 20, 30, 40, 50, 60, 70, 80};

static void linearMemory()
{
    float *device = toDevice(numbers);
    size_t offset;
    CHECK(cudaBindTexture(NULL, line, device, 3 * sizeof(float)));
    readLine<<<1, 5>>>(-1);
    show("zeros outside", 5);
    CHECK(cudaBindTexture(&offset, &line, device + 5, &line.channelDesc, 3 * sizeof(float)));
    readLine<<<1, 3>>>(offset / sizeof(float));
    CHECK(cudaUnbindTexture(&line));
    show("with an offset", 3);
}

static void otherTypes()
{
    const double reals[] = {1.5, -2.25};
    const unsigned char bytes[] = {0, 0, 0, 0, 51, 0, 0, 255};
    CHECK(cudaBindTexture(0, doubles, toDevice(reals)));
    CHECK(cudaBindTexture(0, colours, toDevice(bytes), cudaCreateChannelDesc<uchar4>(), 8));

    float *rows;
    size_t pitch;
    CHECK(cudaMallocPitch(&rows, &pitch, 16, 2));
    CHECK(cudaMemcpy2D(rows, pitch, numbers, 16, 16, 2, cudaMemcpyHostToDevice));
    CHECK(cudaBindTexture2D(0, pitched, rows, 4, 2, pitch));

    short cells[2][3][4];
    for (int i = 0; i < 24; i++)
        cells[i / 12][i / 4 % 3][i % 4] = -i;
    cudaMemcpy3DParms copy = {0};
    copy.extent = make_cudaExtent(4, 3, 2);
    CHECK(cudaMalloc3DArray(&copy.dstArray, &volume.channelDesc, copy.extent));
    copy.srcPtr = make_cudaPitchedPtr(cells, sizeof cells[0][0], 4, 3);
    copy.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&copy));
    CHECK(cudaBindTextureToArray(volume, copy.dstArray));
    readOthers<<<1, 1>>>();
    show("other types", 6);
    CHECK(cudaUnbindTexture(volume));
    CHECK(cudaFreeArray(copy.dstArray));
}

static void arrays()
{
    cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
    cudaArray *array;
    CHECK(cudaMallocArray(&array, &format, 4, 2, cudaArraySurfaceLoadStore));
    CHECK(cudaMemcpyToArray(array, 0, 0, numbers, 4, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyToArray(array, 4, 0, numbers + 1, 28, cudaMemcpyHostToDevice));
    CHECK(cudaBindTextureToArray(plane, array, format));
    readPlane<<<1, 6>>>(-0.5f, 1, 7);
    show("clamped", 6);
    plane.filterMode = cudaFilterModeLinear;
    readPlane<<<1, 4>>>(0.25f, 0.5f, 1);
    show("filtered", 4);
    plane.filterMode = cudaFilterModePoint;
    plane.normalized = true;
    plane.addressMode[0] = cudaAddressModeWrap;
    readPlane<<<1, 6>>>(-0.125f, 0.25f, 1.25f);
    show("wrapped in x only", 6);

    cudaResourceDesc resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    for (int border = 0; border < 2; border++) {
        cudaTextureDesc settings = {};
        settings.normalizedCoords = 1;
        settings.addressMode[0] = border ? cudaAddressModeBorder : cudaAddressModeMirror;
        cudaTextureObject_t texture = 0;
        CHECK(cudaCreateTextureObject(&texture, &resource, &settings, NULL));
        readObject<<<1, 8>>>(texture, -0.375f, 0.25f);
        show(border ? "bordered" : "mirrored", 8);
        CHECK(cudaDestroyTextureObject(texture));
    }

    cudaSurfaceObject_t surface;
    float row[4];
    CHECK(cudaCreateSurfaceObject(&surface, &resource));
    doubleSurface<<<1, 6>>>(surface);
    CHECK(cudaMemcpy2DFromArray(row, 16, array, 0, 0, 16, 1, cudaMemcpyDeviceToHost));
    printf("surface: %g %g %g %g\n", row[0], row[1], row[2], row[3]);
    CHECK(cudaDestroySurfaceObject(surface));
    CHECK(cudaFreeArray(array));
}

int main()
{
    linearMemory();
    otherTypes();
    arrays();
    CHECK(cudaThreadExit());
    linearMemory();
    return 0;
}
