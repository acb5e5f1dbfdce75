#include "world.h"

namespace {

TEST(Neighbours, OnAGridKeepTheirDirections) {
  // Along the first axis both neighbours may be one rank. The second has none.
  HPCM_Comm grid = ask(HPCM_Cart_create, world, 2, Ints{ranks, 1}.data(), Ints{1, 0}.data(), 0);
  Ints got(4, -1);
  HPCM_Neighbor_alltoall(sequence(4, 10 * me).data(), 1, HPCM_INT, got.data(), 1, HPCM_INT, grid);
  EXPECT_EQ(got, (Ints{10 * left + 1, 10 * right, -1, -1}));
  HPCM_Comm_free(&grid);
}

TEST(Neighbours, InAGraph) {
  Ints index;
  Ints edges;
  for (int rank = 0; rank < ranks; ++rank) {
    edges.insert(edges.end(), {(rank + 1) % ranks, (rank + ranks - 1) % ranks});
    index.push_back(2 * rank + 2);
  }
  HPCM_Comm graph = ask(HPCM_Graph_create, world, ranks, index.data(), edges.data(), 1);
  HPCM_Comm copy = ask(HPCM_Comm_dup, graph);
  EXPECT_EQ(ask(HPCM_Topo_test, copy), HPCM_GRAPH);
  Ints got(2);
  HPCM_Graph_neighbors(copy, me, 2, got.data());
  EXPECT_EQ(got, (Ints{right, left}));
  HPCM_Request request = ask(HPCM_Ineighbor_allgatherv, &me, 1, HPCM_INT, got.data(),
                             Ints{1, 1}.data(), Ints{1, 0}.data(), HPCM_INT, copy);
  HPCM_Wait(&request, HPCM_STATUS_IGNORE);
  EXPECT_EQ(got, (Ints{left, right}));
  HPCM_Comm_free(&copy);
  HPCM_Comm_free(&graph);

  const ReturnErrors returning;
  edges[0] = ranks;
  EXPECT_EQ(HPCM_Graph_create(world, ranks, index.data(), edges.data(), 0, &graph), HPCM_ERR_RANK);
  EXPECT_EQ(HPCM_Neighbor_allgather(&me, 1, HPCM_INT, got.data(), 1, HPCM_INT, world),
            HPCM_ERR_TOPOLOGY);
}

TEST(Neighbours, InADistributedGraph) {
  // Each rank states the edge that leaves its left neighbour.
  const int one = 1;
  HPCM_Comm told = ask(HPCM_Dist_graph_create, world, 1, &left, &one, &me, &me, HPCM_INFO_NULL, 0);
  Ints found(4);
  HPCM_Dist_graph_neighbors(told, 1, &found[0], &found[1], 1, &found[2], &found[3]);
  EXPECT_EQ(found, (Ints{left, me, right, right}));
  HPCM_Comm adjacent = ask(HPCM_Dist_graph_create_adjacent, world, 1, &left, HPCM_UNWEIGHTED, 1,
                           &right, HPCM_UNWEIGHTED, HPCM_INFO_NULL, 0);
  EXPECT_FALSE(ask(HPCM_Dist_graph_neighbors_count, adjacent, &found[0], &found[1]));
  for (HPCM_Comm comm : {told, adjacent}) {
    const HPCM_Aint places[] = {0, sizeof(int)};
    const HPCM_Datatype type = HPCM_INT;
    Ints got{-1, -1};
    HPCM_Neighbor_alltoallw(&me, &one, &places[0], &type, got.data(), &one, &places[1], &type,
                            comm);
    EXPECT_EQ(got, (Ints{-1, left}));
    HPCM_Comm_free(&comm);
  }
}

} // namespace
