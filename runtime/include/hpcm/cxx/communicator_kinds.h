// The C++ bindings' four kinds of communicator.
#ifndef HPCM_CXX_COMMUNICATOR_KINDS_H
#define HPCM_CXX_COMMUNICATOR_KINDS_H

#include <hpcm/cxx/communicators.h>

#include <vector>

namespace HPCM {

class Cartcomm;
class Graphcomm;
class Intercomm;

class Intracomm : public Comm {
public:
  Intracomm(HPCM_Comm handle = HPCM_COMM_NULL) : Comm(handle) {}
  Intracomm(const Comm &comm) : Comm(comm) {}

  Intracomm Dup() const { HPCM_CXX_RETURN(HPCM_Comm, HPCM_Comm_dup(handle, &out)); }
  Intracomm &Clone() const { return *new Intracomm(Dup()); }
  Intracomm Create(const Group &group) const {
    HPCM_CXX_RETURN(HPCM_Comm, HPCM_Comm_create(handle, group, &out));
  }
  Intracomm Split(int color, int key) const {
    HPCM_CXX_RETURN(HPCM_Comm, HPCM_Comm_split(handle, color, key, &out));
  }
  inline Cartcomm Create_cart(int dimensions, const int sizes[], const bool periodic[],
                              bool reorder) const;
  inline Graphcomm Create_graph(int nodes, const int index[], const int edges[],
                                bool reorder) const;
  inline Intercomm Create_intercomm(int leader, const Comm &bridge, int remoteLeader,
                                    int tag) const;

  void Scan(const void *in, void *out, int count, const Datatype &type, const Op &op) const {
    detail::check(HPCM_Scan(in, out, count, type, op, handle));
  }
  void Exscan(const void *in, void *out, int count, const Datatype &type, const Op &op) const {
    detail::check(HPCM_Exscan(in, out, count, type, op, handle));
  }
};

class Cartcomm : public Intracomm {
public:
  Cartcomm(HPCM_Comm handle = HPCM_COMM_NULL) : Intracomm(handle) {}
  Cartcomm(const Comm &comm) : Intracomm(comm) {}

  Cartcomm Dup() const { return Intracomm::Dup(); }
  Cartcomm &Clone() const { return *new Cartcomm(Dup()); }
  int Get_dim() const { HPCM_CXX_RETURN(int, HPCM_Cartdim_get(handle, &out)); }
  void Get_topo(int dimensions, int sizes[], bool periodic[], int coordinates[]) const {
    std::vector<int> flags(dimensions);
    detail::check(HPCM_Cart_get(handle, dimensions, sizes, flags.data(), coordinates));
    for (int index = 0; index < dimensions; ++index)
      periodic[index] = flags[index];
  }
  int Get_cart_rank(const int coordinates[]) const {
    HPCM_CXX_RETURN(int, HPCM_Cart_rank(handle, coordinates, &out));
  }
  void Get_coords(int rank, int dimensions, int coordinates[]) const {
    detail::check(HPCM_Cart_coords(handle, rank, dimensions, coordinates));
  }
  void Shift(int direction, int distance, int &from, int &to) const {
    detail::check(HPCM_Cart_shift(handle, direction, distance, &from, &to));
  }
  int Map(int dimensions, const int sizes[], const bool periodic[]) const {
    const std::vector<int> flags(periodic, periodic + dimensions);
    HPCM_CXX_RETURN(int, HPCM_Cart_map(handle, dimensions, sizes, flags.data(), &out));
  }
  Cartcomm Sub(const bool remains[]) const {
    const std::vector<int> flags(remains, remains + Get_dim());
    HPCM_CXX_RETURN(HPCM_Comm, HPCM_Cart_sub(handle, flags.data(), &out));
  }
};

class Graphcomm : public Intracomm {
public:
  Graphcomm(HPCM_Comm handle = HPCM_COMM_NULL) : Intracomm(handle) {}
  Graphcomm(const Comm &comm) : Intracomm(comm) {}

  Graphcomm Dup() const { return Intracomm::Dup(); }
  Graphcomm &Clone() const { return *new Graphcomm(Dup()); }
  void Get_dims(int *nodes, int *edges) const {
    detail::check(HPCM_Graphdims_get(handle, nodes, edges));
  }
  void Get_topo(int mostNodes, int mostEdges, int index[], int edges[]) const {
    detail::check(HPCM_Graph_get(handle, mostNodes, mostEdges, index, edges));
  }
  int Get_neighbors_count(int rank) const {
    HPCM_CXX_RETURN(int, HPCM_Graph_neighbors_count(handle, rank, &out));
  }
  void Get_neighbors(int rank, int most, int neighbours[]) const {
    detail::check(HPCM_Graph_neighbors(handle, rank, most, neighbours));
  }
  int Map(int nodes, const int index[], const int edges[]) const {
    HPCM_CXX_RETURN(int, HPCM_Graph_map(handle, nodes, index, edges, &out));
  }
};

class Intercomm : public Comm {
public:
  Intercomm(HPCM_Comm handle = HPCM_COMM_NULL) : Comm(handle) {}
  Intercomm(const Comm &comm) : Comm(comm) {}

  Intercomm Dup() const { HPCM_CXX_RETURN(HPCM_Comm, HPCM_Comm_dup(handle, &out)); }
  Intercomm &Clone() const { return *new Intercomm(Dup()); }
  Intercomm Create(const Group &group) const {
    HPCM_CXX_RETURN(HPCM_Comm, HPCM_Comm_create(handle, group, &out));
  }
  Intercomm Split(int color, int key) const {
    HPCM_CXX_RETURN(HPCM_Comm, HPCM_Comm_split(handle, color, key, &out));
  }
  int Get_remote_size() const { HPCM_CXX_RETURN(int, HPCM_Comm_remote_size(handle, &out)); }
  Group Get_remote_group() const {
    HPCM_CXX_RETURN(HPCM_Group, HPCM_Comm_remote_group(handle, &out));
  }
  Intracomm Merge(bool high) const {
    HPCM_CXX_RETURN(HPCM_Comm, HPCM_Intercomm_merge(handle, high, &out));
  }
};

inline Comm &Comm::Clone() const {
  if (Is_inter())
    return Intercomm(*this).Clone();
  if (Get_topology() == HPCM_CART)
    return Cartcomm(*this).Clone();
  if (Get_topology() == HPCM_GRAPH)
    return Graphcomm(*this).Clone();
  return Intracomm(*this).Clone();
}

inline Graphcomm Intracomm::Create_graph(int nodes, const int index[], const int edges[],
                                         bool reorder) const {
  HPCM_CXX_RETURN(HPCM_Comm, HPCM_Graph_create(handle, nodes, index, edges, reorder, &out));
}

inline Intercomm Intracomm::Create_intercomm(int leader, const Comm &bridge, int remoteLeader,
                                             int tag) const {
  HPCM_CXX_RETURN(HPCM_Comm,
                  HPCM_Intercomm_create(handle, leader, bridge, remoteLeader, tag, &out));
}

inline Cartcomm Intracomm::Create_cart(int dimensions, const int sizes[], const bool periodic[],
                                       bool reorder) const {
  const std::vector<int> flags(periodic, periodic + dimensions);
  HPCM_CXX_RETURN(HPCM_Comm,
                  HPCM_Cart_create(handle, dimensions, sizes, flags.data(), reorder, &out));
}

} // namespace HPCM

#endif
