#ifndef HPCM_COMM_QUEUE_H
#define HPCM_COMM_QUEUE_H

#include <boost/intrusive/list.hpp>

namespace hpcm::comm {

/// The base of an item of a List, which it leaves when it is destroyed.
using Listed =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <class T>
using List = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

/// Items in the order that they came, linked through their `next` member so that adding one
/// allocates nothing. The queue does not own them.
template <class T>
class Queue {
public:
  Queue() = default;
  Queue(const Queue &) = delete;
  Queue &operator=(const Queue &) = delete;

  bool empty() const { return !head; }

  void push(T &item) {
    item.next = nullptr;
    *tail = &item;
    tail = &item.next;
  }

  /// The oldest item that passes `test`, or null.
  template <class Test>
  T *find(Test test) {
    return *linkTo(test);
  }

  /// As find(), and removes the item.
  template <class Test>
  T *take(Test test) {
    T **link = linkTo(test);
    T *item = *link;
    if (item) {
      *link = item->next;
      if (!item->next)
        tail = link;
    }
    return item;
  }

private:
  template <class Test>
  T **linkTo(Test test) {
    T **link = &head;
    while (*link && !test(**link))
      link = &(*link)->next;
    return link;
  }

  T *head = nullptr;
  T **tail = &head;
};

} // namespace hpcm::comm

#endif
