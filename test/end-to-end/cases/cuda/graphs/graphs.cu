// Graphs, captured and built node by node, and kernels that are known only by their address.
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                        \
    do {                                                                   \
        cudaError_t error = call;                                          \
        if (error != cudaSuccess) {                                        \
            printf("line %d: %s\n", __LINE__, cudaGetErrorName(error));    \
            exit(1);                                                       \
        }                                                                  \
    } while (0)

// Not trivially copyable, and gone before its graph runs.
struct Step {
    int by;
    __host__ __device__ Step(int by) : by(by) {}
    __host__ __device__ Step(const Step &other) : by(other.by) {}
    __host__ __device__ ~Step() { *(volatile int *)&by = -1000; }
};

template <class T>
__global__ void advance(int *values, T step) { values[threadIdx.x] += step.by; }

template <int Times>
__global__ void scale(int *values, char by) { values[threadIdx.x] *= Times * by; }

static __global__ void add(int *values, double amount) { values[threadIdx.x] += amount; }

template <class Kernel>
static void launchByAddress(Kernel kernel, int *values, char by)
{
    void *arguments[] = {&values, &by};
    CHECK(cudaLaunchKernel(reinterpret_cast<const void *>(kernel), 1, 4, arguments, 0, 0));
}

static int *device, *host;
static cudaStream_t stream, side;

static void CUDART_CB show(void *what)
{
    printf("%s: %d %d %d %d\n", (const char *)what, host[0], host[1], host[2], host[3]);
}

static void run(cudaGraphExec_t executable)
{
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
}

static cudaGraph_t capture(int by)
{
    cudaEvent_t fork, join;
    cudaGraph_t graph;
    CHECK(cudaEventCreate(&fork));
    CHECK(cudaEventCreate(&join));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    advance<<<1, 4, 0, stream>>>(device, Step(by));
    CHECK(cudaEventRecord(fork, stream));
    CHECK(cudaStreamWaitEvent(side, fork, 0));
    scale<1><<<1, 2, 0, side>>>(device, 2);
    scale<1><<<1, 2, 0, stream>>>(device + 2, 3);
    CHECK(cudaEventRecord(join, side));
    CHECK(cudaStreamWaitEvent(stream, join, 0));
    CHECK(cudaMemcpyAsync(host, device, 16, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static void captured()
{
    cudaGraph_t graph = capture(1);
    cudaGraphExec_t executable;
    size_t count;
    CHECK(cudaGraphGetNodes(graph, NULL, &count));
    printf("nodes: %d\n", (int)count);
    CHECK(cudaGraphInstantiate(&executable, graph, NULL, NULL, 0));
    CHECK(cudaGraphDestroy(graph));
    run(executable);
    run(executable);
    show((void *)"captured, twice");

    cudaGraphNode_t culprit;
    cudaGraphExecUpdateResult result;
    CHECK(cudaGraphExecUpdate(executable, capture(10), &culprit, &result));
    run(executable);
    show((void *)"updated");
    CHECK(cudaGraphExecDestroy(executable));
}

static void built()
{
    cudaGraph_t graph;
    cudaGraphNode_t fill, kernel, copy, print;
    CHECK(cudaGraphCreate(&graph, 0));

    double amount = 5;
    void *arguments[] = {&device, &amount};
    cudaKernelNodeParams launch = {};
    launch.func = (void *)add;
    launch.gridDim = dim3(1);
    launch.blockDim = dim3(3);
    launch.kernelParams = arguments;
    CHECK(cudaGraphAddKernelNode(&kernel, graph, NULL, 0, &launch));
    amount = 50;

    cudaMemsetParams pattern = {};
    pattern.dst = device;
    pattern.value = 1000;
    pattern.elementSize = 4;
    pattern.width = 4;
    pattern.height = 1;
    CHECK(cudaGraphAddMemsetNode(&fill, graph, NULL, 0, &pattern));
    CHECK(cudaGraphAddDependencies(graph, &fill, &kernel, 1));
    CHECK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, host, device, 16, cudaMemcpyDefault));
    cudaHostNodeParams call = {show, (void *)"built"};
    CHECK(cudaGraphAddHostNode(&print, graph, &copy, 1, &call));

    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    run(executable);
    CHECK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    run(executable);
}

int main()
{
    CHECK(cudaMalloc(&device, 16));
    CHECK(cudaMemset(device, 0, 16));
    CHECK(cudaMallocHost(&host, 16));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&side));
    captured();
    built();
    launchByAddress(scale<2>, device, -1);
    CHECK(cudaMemcpy(host, device, 16, cudaMemcpyDeviceToHost));
    show((void *)"by address");
    return 0;
}
