// The C++ bindings' less common classes, on 2 ranks: intercommunicators, graphs, windows, files,
// info objects, and callbacks written in C++.
#include <mpi.h>

#include <cstdio>

static int deleted, handled;

static int copyDoubled(const MPI::Comm &, int, void *, void *in, void *out, bool &wanted)
{
    *static_cast<long *>(out) = 2 * reinterpret_cast<long>(in);
    wanted = true;
    return MPI::SUCCESS;
}

static int countDeletion(MPI::Comm &, int, void *, void *step)
{
    deleted += *static_cast<int *>(step);
    return MPI::SUCCESS;
}

static void handle(MPI::Comm &comm, int *code, ...)
{
    handled = MPI::Get_error_class(*code) == MPI::ERR_RANK ? comm.Get_size() : -1;
}

static int describe(void *tag, MPI::Status &status)
{
    status.Set_tag(*static_cast<int *>(tag));
    status.Set_elements(MPI::INT, 3);
    status.Set_cancelled(false);
    return MPI::SUCCESS;
}

static int release(void *) { return MPI::SUCCESS; }
static int ignore(void *, bool) { return MPI::SUCCESS; }

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    const int me = MPI::COMM_WORLD.Get_rank();

    MPI::Intercomm bridge = MPI::COMM_SELF.Create_intercomm(0, MPI::COMM_WORLD, 1 - me, 5);
    int mine = 10 + me, theirs = 0;
    bridge.Allreduce(&mine, &theirs, 1, MPI::INT, MPI::SUM);
    MPI::Intracomm reversed = bridge.Merge(me == 0);
    const int index[2] = {1, 2}, edges[2] = {1, 0};
    MPI::Graphcomm graph = MPI::COMM_WORLD.Create_graph(2, index, edges, false);
    int neighbour = -1;
    graph.Get_neighbors(me, 1, &neighbour);
    if (me == 0)
        printf("theirs %d remote %d reversed %d neighbour %d\n", theirs, bridge.Get_remote_size(),
               reversed.Get_rank(), neighbour);

    int step = 3;
    long value = 0;
    int key = MPI::Comm::Create_keyval(copyDoubled, countDeletion, &step);
    graph.Set_attr(key, reinterpret_cast<void *>(21));
    MPI::Graphcomm twin = graph.Dup();
    twin.Get_attr(key, &value);
    MPI::Errhandler handler = MPI::Comm::Create_errhandler(handle);
    twin.Set_errhandler(handler);
    twin.Call_errhandler(MPI::ERR_RANK);
    twin.Free();
    graph.Free();
    MPI::Comm::Free_keyval(key);
    MPI::Grequest request = MPI::Grequest::Start(describe, release, ignore, &step);
    request.Complete();
    MPI::Status status;
    request.Wait(status);
    if (me == 0)
        printf("attribute %ld deleted %d handled %d tag %d count %d\n", value, deleted, handled,
               status.Get_tag(), status.Get_count(MPI::INT));

    int &total = *static_cast<int *>(MPI::Alloc_mem(sizeof(int), MPI::INFO_NULL));
    total = 0;
    MPI::Win window = MPI::Win::Create(&total, sizeof total, 1, MPI::INFO_NULL, MPI::COMM_WORLD);
    window.Fence(0);
    window.Accumulate(&mine, 1, MPI::INT, 0, 0, 1, MPI::INT, MPI::SUM);
    window.Fence(0);
    window.Free();

    MPI::Info hints = MPI::Info::Create();
    hints.Set("access_style", "random");
    MPI::File file = MPI::File::Open(MPI::COMM_WORLD, "objects.dat",
                                     MPI::MODE_CREATE | MPI::MODE_RDWR | MPI::MODE_DELETE_ON_CLOSE, hints);
    file.Set_view(0, MPI::INT, MPI::INT, "native", MPI::INFO_NULL);
    file.Write_at_all(me, &mine, 1, MPI::INT);
    file.Sync();
    MPI::COMM_WORLD.Barrier();
    file.Sync();
    file.Seek(-1, MPI::SEEK_END);
    file.Read(&theirs, 1, MPI::INT);
    if (me == 0)
        printf("total %d hints %d last %d size %d\n", total, hints.Get_nkeys(), theirs,
               int(file.Get_size()));
    file.Close();

    MPI::Free_mem(&total);
    hints.Free();
    handler.Free();
    reversed.Free();
    bridge.Free();
    MPI::Finalize();
    return 0;
}
