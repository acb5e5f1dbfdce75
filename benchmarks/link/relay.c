/* A wire with a delay, for kernels without netem. It makes two TAP devices, and passes each frame
 * from one to the other after the delay, until its input ends. Between frames it sleeps.
 * Usage: relay DEVICE DEVICE NANOSECONDS */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { Second = 1000000000, MostFrames = 1024, LargestFrame = 66 << 10 };

struct Frame {
  int64_t due;
  size_t size;
  char bytes[LargestFrame];
};

struct Direction {
  int from, to;
  size_t first, count;
  struct Frame frames[MostFrames];
};

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * Second + time.tv_nsec;
}

/* With the offloads, TCP hands over 64 KiB at a time and nobody sums it, as with a real card. */
static int makeDevice(const char *name) {
  struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR};
  snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
  const int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
  if (device < 0 || ioctl(device, TUNSETIFF, &request) != 0 ||
      ioctl(device, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4) != 0) {
    perror("/dev/net/tun");
    exit(1);
  }
  return device;
}

static void take(struct Direction *way, int64_t delay) {
  for (; way->count < MostFrames; ++way->count) {
    struct Frame *frame = &way->frames[(way->first + way->count) % MostFrames];
    const ssize_t size = read(way->from, frame->bytes, sizeof frame->bytes);
    if (size <= 0)
      return;
    frame->size = (size_t)size;
    frame->due = now() + delay;
  }
}

/* Returns when the next frame is due. */
static int64_t deliver(struct Direction *way) {
  for (; way->count > 0; --way->count, way->first = (way->first + 1) % MostFrames) {
    const struct Frame *frame = &way->frames[way->first];
    if (frame->due > now())
      return frame->due;
    /* A device that is down refuses the frame, which is then lost, as on a wire. */
    (void)!write(way->to, frame->bytes, frame->size);
  }
  /* The same few slots stay in the cache. */
  way->first = 0;
  return INT64_MAX;
}

int main(int argc, char **argv) {
  static struct Direction ways[2];
  if (argc != 4)
    return 2;
  ways[0].from = ways[1].to = makeDevice(argv[1]);
  ways[1].from = ways[0].to = makeDevice(argv[2]);
  const int64_t delay = strtoll(argv[3], NULL, 10);
  prctl(PR_SET_TIMERSLACK, 1);
  puts("ready");
  fflush(stdout);
  for (;;) {
    struct pollfd watched[3] = {[2] = {.fd = STDIN_FILENO, .events = POLLIN}};
    int64_t wait = Second;
    for (int side = 0; side < 2; ++side) {
      const int64_t left = deliver(&ways[side]) - now();
      if (left < wait)
        wait = left < 0 ? 0 : left;
      watched[side].fd = ways[side].count < MostFrames ? ways[side].from : -1;
      watched[side].events = POLLIN;
    }
    const struct timespec timeout = {wait / Second, wait % Second};
    ppoll(watched, 3, &timeout, NULL);
    if (watched[2].revents || ((watched[0].revents | watched[1].revents) & POLLERR))
      return 0;
    for (int side = 0; side < 2; ++side)
      if (watched[side].revents)
        take(&ways[side], delay);
  }
}
