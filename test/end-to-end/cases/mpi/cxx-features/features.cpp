// The C++ bindings beyond the basics, on 2 ranks: topologies, persistent requests, struct types,
// packing, two user operations, exceptions, and handles that pass between C and C++.
#include <mpi.h>

#include <cstddef>
#include <cstdio>

using namespace MPI;

struct Particle {
    char kind;
    double mass;
};

static void keepLeft(const void *in, void *inout, int n, const Datatype &)
{
    for (int i = 0; i < n; i++)
        static_cast<int *>(inout)[i] = static_cast<const int *>(in)[i];
}

static void appendDigit(const void *in, void *inout, int n, const Datatype &)
{
    for (int i = 0; i < n; i++)
        static_cast<int *>(inout)[i] += 10 * static_cast<const int *>(in)[i];
}

int main(int argc, char **argv)
{
    Init(argc, argv);
    Intracomm &world = ::MPI::COMM_WORLD;
    const int me = world.Get_rank();

    int sizes[2] = {0, 1}, place[2], from, to;
    bool periodic[2] = {true, false}, keep[2] = {false, true};
    Compute_dims(world.Get_size(), 2, sizes);
    Cartcomm grid = world.Create_cart(2, sizes, periodic, false);
    grid.Get_topo(2, sizes, periodic, place);
    grid.Shift(0, 1, from, to);
    Cartcomm row = grid.Sub(keep);
    if (me == 1)
        printf("grid %dx%d periodic %d %d place %d to %d row %d\n", sizes[0], sizes[1], periodic[0],
               periodic[1], place[0], to, row.Get_size());

    int lengths[2] = {1, 1};
    Aint places[2] = {offsetof(Particle, kind), offsetof(Particle, mass)};
    Datatype members[2] = {CHAR, DOUBLE};
    Datatype particle = Datatype::Create_struct(2, lengths, places, members);
    particle.Commit();
    Particle mine = {char('a' + me), 0}, theirs;
    Prequest requests[2] = {grid.Recv_init(&theirs, 1, particle, from, 3),
                            grid.Send_init(&mine, 1, particle, to, 3)};
    Status statuses[2];
    for (int round = 1; round <= 2; round++) {
        mine.mass = round + 0.5 * me;
        Prequest::Startall(2, requests);
        Request::Waitall(2, requests, statuses);
    }
    requests[0].Free();
    requests[1].Free();
    if (me == 1)
        printf("particle %c %.1f tag %d size %d freed %d\n", theirs.kind, theirs.mass,
               statuses[0].Get_tag(), particle.Get_size(), requests[0] == REQUEST_NULL);

    char packed[64];
    int position = 0, digit = me + 1, copy = 0, left = 0, digits = 0;
    INT.Pack(&digit, 1, packed, sizeof packed, position, world);
    position = 0;
    INT.Unpack(packed, sizeof packed, &copy, 1, position, world);
    Op first, append;
    first.Init(keepLeft, false);
    append.Init(appendDigit, false);
    world.Allreduce(&copy, &left, 1, INT, first);
    MPI_Allreduce(&copy, &digits, 1, INT, append, grid);
    world.Allreduce(IN_PLACE, &copy, 1, MPI_INT, SUM);
    if (me == 1)
        printf("left %d digits %d sum %d\n", left, digits, copy);

    bool thrown = false;
    grid.Set_errhandler(ERRORS_RETURN);
    grid.Send(&digit, 1, INT, 99, 0);
    grid.Set_errhandler(ERRORS_THROW_EXCEPTIONS);
    try {
        grid.Send(&digit, 1, INT, 99, 0);
    } catch (Exception &error) {
        thrown = error.Get_error_class() == ERR_RANK && *error.Get_error_string();
    }
    if (me == 1)
        printf("thrown %d congruent %d\n", thrown, Comm::Compare(grid, MPI_COMM_WORLD) == CONGRUENT);

    particle.Free();
    first.Free();
    append.Free();
    row.Free();
    grid.Free();
    Finalize();
    return 0;
}
