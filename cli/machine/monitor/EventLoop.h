/// One thread that ticks and answers HTTP, on libevent, until it is stopped or signalled.
#pragma once

#include "support/Subprocess.h"

#include <functional>
#include <memory>

struct event;
struct event_base;
struct evhttp;
struct evhttp_request;

namespace gpuopt::monitoring {

class EventLoop {
public:
  EventLoop();

  /// Answers GET /metrics with Page(). Address is [HOST:]PORT, and the host is loopback unless it
  /// is given. Returns the address as it was bound. Throws Error.
  std::string serve(const std::string &Address, std::function<std::string()> Page);

  /// Calls Tick now and after each Period, until that returns false or SIGINT or SIGTERM comes.
  /// Throws what Tick throws.
  void run(Seconds Period, const std::function<bool()> &Tick);

private:
  struct Release {
    void operator()(event *Event) const;
    void operator()(event_base *Base) const;
    void operator()(evhttp *Server) const;
  };

  void answer(evhttp_request *Request) const;

  std::unique_ptr<event_base, Release> Base;
  std::vector<std::unique_ptr<event, Release>> Signals;
  std::unique_ptr<evhttp, Release> Server;
  std::function<std::string()> Metrics;
};

} // namespace gpuopt::monitoring
