/* Samples the call stack on a CPU timer. COUNTERS, STACKS and FRAMES come from the command line. */
#include "records.h"
#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

/* Each loop's entries and iterations, which the marked sources add to. */
word naraview_counts[COUNTERS] __attribute__((aligned(65536)));

static struct {
  word nanoseconds, lost;
  struct { word samples, first_nanoseconds, frames[FRAMES]; } stacks[STACKS];
} *record;

void naraview_count(int64_t counter, int64_t trips) {
  naraview_counts[counter]++;
  naraview_counts[counter + 1] += trips > 0 ? trips : 0;
}

static void read_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  record->nanoseconds = now.tv_sec * 1000000000ull + now.tv_nsec;
}

static void sample(int signal) {
  int error = errno, kept = 0;
  void *all[256];
  word frames[FRAMES] = {0}, hash = 0;
  /* The first two frames are the handler's. Recursion adds nothing after its first round. */
  for (int n = 2, depth = backtrace(all, 256); n < depth && kept < FRAMES; n++) {
    word address = (word)all[n] - (n > 2);
    int seen = 0;
    for (int m = 0; m < kept; m++) seen |= frames[m] == address;
    if (!seen) hash = (hash + (frames[kept++] = address)) * 0x9e3779b97f4a7c15;
  }
  word *samples = &record->lost;
  for (int probe = 0; probe < 64 && samples == &record->lost; probe++) {
    typeof(record->stacks[0]) *slot = &record->stacks[((hash >> 32) + probe) % STACKS];
    if (!slot->samples) slot->first_nanoseconds = record->nanoseconds;
    if (!slot->samples) memcpy(slot->frames, frames, sizeof frames);
    if (!memcmp(slot->frames, frames, sizeof frames)) samples = &slot->samples;
  }
  ++*samples;
  read_clock();
  errno = error;
}

__attribute__((constructor)) static void start(void) {
  void *first[1];
  if (!(record = map_record("samples", NULL, sizeof *record))) return;
  map_record("counts", naraview_counts, sizeof naraview_counts);
  list_modules();
  backtrace(first, 1); /* loads the unwinder, which a handler must not do */
  atexit(read_clock);
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = sample, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
}
