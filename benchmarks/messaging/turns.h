/* A rank's end of the connection by which benchmarks/turns.py says when to run a batch. */
#ifndef TURNS_H
#define TURNS_H

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns the connection, or -1. */
static int join_turns(int port) {
  const struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  if (connection < 0 || connect(connection, (const struct sockaddr *)&address, sizeof address) != 0)
    return -1;
  return connection;
}

/* Reports a time, and sleeps until the next turn. Returns 0 if there is none. */
static int await_turn(int connection, double seconds) {
  char go = 0;
  return write(connection, &seconds, sizeof seconds) == sizeof seconds &&
         read(connection, &go, 1) == 1;
}

#endif
