/* Preloaded into each rank, it logs MPI calls and samples. parallel/ranks.py reads them. */
#include "records.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

enum { CALL = 1, SEND, RECEIVE, SENT, COLLECTIVE, SAMPLE };
enum { BUCKETS = 4096, SAMPLE_NANOSECONDS = 1000000 };

/* A part of a call has that call's start. A RECEIVE's end is when it was posted, and a SENT's
   bytes are the row of its SEND. A CALL has its name in the place of the next four fields. */
typedef struct {
  int64_t start, end;
  uint64_t address;
  int64_t bytes;
  int32_t peer, tag;
  uint32_t group, kind;
} Record;

/* A communicator: a number that all its members agree on, and their ranks in the world. */
typedef struct Group { struct Group *next; uint32_t id; int size, ranks[]; } Group;

typedef struct Pending {
  struct Pending *next;
  MPI_Request request;
  Group *group;
  int is_receive, is_persistent, peer, tag;
  int64_t bytes, mark; /* when a receive was posted, or the row of a send; -1 while inactive */
} Pending;

static struct {
  int64_t rank, ranks, capacity, count;
  Record open; /* the call under way, where a rank that hangs is found */
  int64_t traffic[];
} *file;
static Record *records;
static Group *groups;
static Pending *pending[BUCKETS];
static int group_key;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread __attribute__((tls_model("initial-exec"))) struct {
  void *caller;
  int64_t start;
  int depth;
} call;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static int64_t add(Record record) {
  int64_t row = __atomic_fetch_add(&file->count, 1, __ATOMIC_RELAXED);
  if (row < file->capacity) records[row] = record;
  return row;
}

static void sample(int signal, siginfo_t *info, void *context) {
  mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
  uint64_t address = machine->gregs[REG_RIP];
#elif defined(__aarch64__)
  uint64_t address = machine->pc;
#else
  uint64_t address = 0;
#endif
  if (call.depth) file->open.end = now();
  else add((Record){now(), .address = address + 1, .kind = SAMPLE});
}

static void start_recording(void) {
  int rank, ranks;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &group_key, NULL);
  int64_t capacity = RECORDS / ranks;
  size_t size = sizeof *file + ranks * sizeof(int64_t) + capacity * sizeof(Record);
  if (!(file = map_record("calls", NULL, size))) return;
  list_modules();
  file->rank = rank, file->ranks = ranks, file->capacity = capacity;
  records = (Record *)(file->traffic + ranks);

  /* By the thread's own time, so that no sleep is cut short. */
  struct sigaction action = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART};
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN + 11};
  struct itimerspec often = {{0, SAMPLE_NANOSECONDS}, {0, SAMPLE_NANOSECONDS}};
  timer_t timer;
  event._sigev_un._tid = gettid();
  sigaction(event.sigev_signo, &action, NULL);
  if (!timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer)) timer_settime(timer, 0, &often, NULL);
}

static Record entered(const char *name, void *caller) {
  Record record = {call.start = now(), .address = (uintptr_t)(call.caller ? call.caller : caller), .kind = CALL};
  strncpy((char *)&record + offsetof(Record, bytes), name, 19);
  if (file) file->open = record;
  return record;
}

static Group *group_of(MPI_Comm comm) {
  Group *group;
  int found, is_inter;
  PMPI_Comm_get_attr(comm, group_key, &group, &found);
  if (found) return group;
  MPI_Group world, sides[2];
  int sizes[2] = {0, 0};
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Comm_test_inter(comm, &is_inter);
  PMPI_Comm_group(comm, &sides[is_inter]);
  if (is_inter) PMPI_Comm_remote_group(comm, &sides[0]);
  for (int side = 0; side <= is_inter; side++) PMPI_Group_size(sides[side], &sizes[side]);
  group = calloc(1, sizeof *group + (sizes[0] + sizes[1]) * sizeof(int));
  group->size = sizes[0];
  for (int side = 0, *rank = group->ranks; side <= is_inter; PMPI_Group_free(&sides[side++]))
    for (int member = 0; member < sizes[side]; member++, rank++) {
      PMPI_Group_translate_ranks(sides[side], 1, &member, world, rank);
      uint64_t mixed = (*rank + 1 + ((uint64_t)member << 32)) * 0x9E3779B97F4A7C15u;
      group->id += (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9u >> 32;
    }
  PMPI_Group_free(&world);
  Group *known = groups; /* a request may outlive its communicator, so each is kept, once */
  while (known && known->id != group->id) known = known->next;
  if (known) free(group), group = known;
  else group->next = groups, groups = group;
  PMPI_Comm_set_attr(comm, group_key, group);
  return group;
}

static int in_world(Group *group, int rank) {
  return rank >= 0 && rank < group->size && group->ranks[rank] >= 0 ? group->ranks[rank] : -1;
}

static int64_t bytes_of(int64_t count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) PMPI_Type_size_x(type, &size);
  return count * size;
}

static int64_t send_to(Group *group, int rank, int tag, int64_t bytes) {
  int peer = in_world(group, rank);
  if (peer < 0) return -1;
  file->traffic[peer] += bytes;
  return add((Record){call.start, 0, 0, bytes, peer, tag, group->id, SEND});
}

static void sent(int64_t row) {
  if (row >= 0) add((Record){call.start, .bytes = row, .kind = SENT});
}

static void received(Group *group, const MPI_Status *status, int64_t posted) {
  int is_cancelled, peer = in_world(group, status->MPI_SOURCE);
  PMPI_Test_cancelled(status, &is_cancelled);
  if (peer >= 0 && !is_cancelled)
    add((Record){call.start, posted, 0, 0, peer, status->MPI_TAG, group->id, RECEIVE});
}

static void collective(MPI_Comm comm, int64_t bytes) {
  add((Record){call.start, .bytes = bytes, .group = group_of(comm)->id, .kind = COLLECTIVE});
}

static int64_t total(const int *counts, MPI_Datatype type, MPI_Comm comm) {
  int64_t sum = 0;
  for (int rank = 0; rank < group_of(comm)->size; rank++) sum += counts[rank];
  return bytes_of(sum, type);
}

static int rank_in(MPI_Comm comm) {
  int rank;
  PMPI_Comm_rank(comm, &rank);
  return rank;
}

static Pending **slot_of(MPI_Request request) {
  Pending **slot = &pending[(uintptr_t)request * 0x9E3779B97F4A7C15u >> 52];
  while (*slot && (*slot)->request != request) slot = &(*slot)->next;
  return slot;
}

static void forget(Pending **slot) {
  Pending *old = *slot;
  if (old) *slot = old->next, free(old);
}

static void begin(MPI_Request request) {
  Pending *own = *slot_of(request);
  if (own) own->mark = own->is_receive ? call.start : send_to(own->group, own->peer, own->tag, own->bytes);
}

static void expect(MPI_Request request, MPI_Comm comm, Pending own) {
  Pending **slot = slot_of(request);
  forget(slot);
  own.next = *slot, own.request = request, own.group = group_of(comm), own.mark = -1;
  *slot = memcpy(malloc(sizeof own), &own, sizeof own);
  if (!own.is_persistent) begin(request);
}

static void complete(MPI_Request request, const MPI_Status *status) {
  Pending **slot = slot_of(request), *own = *slot;
  if (!own) return;
  if (!own->is_receive) sent(own->mark);
  else if (own->mark >= 0 && own->peer != MPI_PROC_NULL) received(own->group, status, own->mark);
  own->mark = -1;
  if (!own->is_persistent) forget(slot);
}

/* Fortran's bindings call the C functions, by either name. Their own wrappers only note the caller. */
#define WORDS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, \
              void *j, void *k, void *l, void *m, void *n, void *o
#define BINDING(name)                                                \
  void name(WORDS) {                                                 \
    static void (*real)(WORDS);                                      \
    if (!real) real = dlsym(RTLD_NEXT, #name);                       \
    if (!call.caller) call.caller = __builtin_return_address(0);     \
    real(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);               \
    call.caller = NULL;                                              \
  }

/* `before` prepares the arguments, and `after` logs the call's parts if `is_logged`. */
#define WRAPPED(Name, name, parameters, arguments, before, is_logged, after)                      \
  BINDING(mpi_##name##_) BINDING(mpi_##name##_f08_) BINDING(mpi_##name##_f08ts_)                  \
  int MPI_##Name parameters {                                                                     \
    static int (*real) parameters;                                                                \
    if (!real) real = dlsym(RTLD_NEXT, "PMPI_" #Name);                                            \
    if (call.depth) return real arguments;                                                        \
    call.depth++;                                                                                 \
    Record record = entered(#Name, __builtin_return_address(0));                                  \
    before;                                                                                       \
    int result = real arguments;                                                                  \
    if (file) file->open.kind = 0;                                                                \
    if (result == MPI_SUCCESS && (is_logged) && file) {                                           \
      record.end = now();                                                                         \
      pthread_mutex_lock(&lock);                                                                  \
      after;                                                                                      \
      add(record);                                                                                \
      pthread_mutex_unlock(&lock);                                                                \
    }                                                                                             \
    call.depth--;                                                                                 \
    return result;                                                                                \
  }                                                                                               \
  int PMPI_##Name parameters __attribute__((alias("MPI_" #Name)));
#define LOGGED(Name, name, parameters, arguments, after) WRAPPED(Name, name, parameters, arguments, , 1, after)

#define OUT const void *data, int count, MPI_Datatype type
#define IN void *buffer, int room, MPI_Datatype kind
#define TO int peer, int tag, MPI_Comm comm
#define ONE_STATUS MPI_Status own; if (status == MPI_STATUS_IGNORE) status = &own
#define ONE_REQUEST ONE_STATUS; MPI_Request was = *request
#define REQUESTS MPI_Request was[count + 1]; memcpy(was, requests, count * sizeof *was)
#define STATUSES REQUESTS; MPI_Status own[count + 1]; if (statuses == MPI_STATUSES_IGNORE) statuses = own

WRAPPED(Init, init, (int *count, char ***words), (count, words), , (start_recording(), 1), record.start = record.end)
WRAPPED(Init_thread, init_thread, (int *count, char ***words, int asked, int *given),
        (count, words, asked, given), , (start_recording(), 1), record.start = record.end)
LOGGED(Finalize, finalize, (void), (), record.end = record.start; call.depth++)

#define SENDS(Send, send, Isend, isend)                                                           \
  LOGGED(Send, send, (OUT, TO), (data, count, type, peer, tag, comm),                             \
         sent(send_to(group_of(comm), peer, tag, bytes_of(count, type))))                         \
  LOGGED(Isend, isend, (OUT, TO, MPI_Request *request), (data, count, type, peer, tag, comm, request), \
         expect(*request, comm, (Pending){.peer = peer, .tag = tag, .bytes = bytes_of(count, type)})) \
  LOGGED(Send##_init, send##_init, (OUT, TO, MPI_Request *request), (data, count, type, peer, tag, comm, request), \
         expect(*request, comm, (Pending){.is_persistent = 1, peer, tag, bytes_of(count, type)}))
SENDS(Send, send, Isend, isend)
SENDS(Ssend, ssend, Issend, issend)
SENDS(Bsend, bsend, Ibsend, ibsend)
SENDS(Rsend, rsend, Irsend, irsend)

WRAPPED(Recv, recv, (IN, TO, MPI_Status *status), (buffer, room, kind, peer, tag, comm, status),
        ONE_STATUS, 1, received(group_of(comm), status, call.start))
LOGGED(Irecv, irecv, (IN, TO, MPI_Request *request), (buffer, room, kind, peer, tag, comm, request),
       expect(*request, comm, (Pending){.is_receive = 1, .peer = peer}))
LOGGED(Recv_init, recv_init, (IN, TO, MPI_Request *request), (buffer, room, kind, peer, tag, comm, request),
       expect(*request, comm, (Pending){.is_receive = 1, .is_persistent = 1, .peer = peer}))
#define EXCHANGED sent(send_to(group_of(comm), to, label, bytes_of(count, type))); received(group_of(comm), status, call.start)
WRAPPED(Sendrecv, sendrecv, (OUT, int to, int label, IN, TO, MPI_Status *status),
        (data, count, type, to, label, buffer, room, kind, peer, tag, comm, status), ONE_STATUS, 1, EXCHANGED)
WRAPPED(Sendrecv_replace, sendrecv_replace, (void *data, int count, MPI_Datatype type, int to, int label, TO, MPI_Status *status),
        (data, count, type, to, label, peer, tag, comm, status), ONE_STATUS, 1, EXCHANGED)
LOGGED(Probe, probe, (TO, MPI_Status *status), (peer, tag, comm, status), )

LOGGED(Start, start, (MPI_Request *request), (request), begin(*request))
LOGGED(Startall, startall, (int count, MPI_Request requests[]), (count, requests),
       for (int n = 0; n < count; n++) begin(requests[n]))
WRAPPED(Request_free, request_free, (MPI_Request *request), (request), MPI_Request was = *request, 1, forget(slot_of(was)))

/* A test that finds nothing is left out, or polling would fill the log. */
#define ALL for (int n = 0; n < count; n++) complete(was[n], &statuses[n])
#define ANY if (*index != MPI_UNDEFINED) complete(was[*index], status)
#define SOME for (int n = 0; n < *done; n++) complete(was[indices[n]], &statuses[n])
#define MANY int count, MPI_Request requests[]
WRAPPED(Wait, wait, (MPI_Request *request, MPI_Status *status), (request, status), ONE_REQUEST, 1, complete(was, status))
WRAPPED(Test, test, (MPI_Request *request, int *done, MPI_Status *status), (request, done, status), ONE_REQUEST, *done, complete(was, status))
WRAPPED(Waitall, waitall, (MANY, MPI_Status statuses[]), (count, requests, statuses), STATUSES, 1, ALL)
WRAPPED(Testall, testall, (MANY, int *done, MPI_Status statuses[]), (count, requests, done, statuses), STATUSES, *done, ALL)
WRAPPED(Waitany, waitany, (MANY, int *index, MPI_Status *status), (count, requests, index, status), REQUESTS; ONE_STATUS, 1, ANY)
WRAPPED(Testany, testany, (MANY, int *index, int *done, MPI_Status *status), (count, requests, index, done, status), REQUESTS; ONE_STATUS, *done, ANY)
WRAPPED(Waitsome, waitsome, (MANY, int *done, int indices[], MPI_Status statuses[]), (count, requests, done, indices, statuses), STATUSES, 1, SOME)
WRAPPED(Testsome, testsome, (MANY, int *done, int indices[], MPI_Status statuses[]), (count, requests, done, indices, statuses), STATUSES, *done > 0, SOME)

/* A collective's bytes are those that this rank puts in. */
#define REDUCING const void *data, void *buffer, int count, MPI_Datatype type, MPI_Op op
#define PARTS const int counts[], const int places[]
#define IF_ROOT(bytes) (rank_in(comm) == root ? bytes : 0)
#define OWN(room) (data == MPI_IN_PLACE ? bytes_of(room, kind) : bytes_of(count, type))
#define ALSO(...) __VA_ARGS__
#define COLLECTIVES(Name, name, parameters, arguments, bytes)                                     \
  LOGGED(Name, name, (ALSO parameters MPI_Comm comm), (ALSO arguments comm), collective(comm, bytes)) \
  LOGGED(I##name, i##name, (ALSO parameters MPI_Comm comm, MPI_Request *request),                 \
         (ALSO arguments comm, request), collective(comm, bytes))
COLLECTIVES(Barrier, barrier, (), (), 0)
COLLECTIVES(Bcast, bcast, (IN, int root,), (buffer, room, kind, root,), IF_ROOT(bytes_of(room, kind)))
COLLECTIVES(Reduce, reduce, (REDUCING, int root,), (data, buffer, count, type, op, root,), bytes_of(count, type))
COLLECTIVES(Allreduce, allreduce, (REDUCING,), (data, buffer, count, type, op,), bytes_of(count, type))
COLLECTIVES(Scan, scan, (REDUCING,), (data, buffer, count, type, op,), bytes_of(count, type))
COLLECTIVES(Exscan, exscan, (REDUCING,), (data, buffer, count, type, op,), bytes_of(count, type))
COLLECTIVES(Reduce_scatter, reduce_scatter, (const void *data, void *buffer, const int counts[], MPI_Datatype type, MPI_Op op,),
            (data, buffer, counts, type, op,), total(counts, type, comm))
COLLECTIVES(Gather, gather, (OUT, IN, int root,), (data, count, type, buffer, room, kind, root,), OWN(room))
COLLECTIVES(Gatherv, gatherv, (OUT, void *buffer, PARTS, MPI_Datatype kind, int root,),
            (data, count, type, buffer, counts, places, kind, root,), OWN(counts[root]))
COLLECTIVES(Allgather, allgather, (OUT, IN,), (data, count, type, buffer, room, kind,), OWN(room))
COLLECTIVES(Allgatherv, allgatherv, (OUT, void *buffer, PARTS, MPI_Datatype kind,),
            (data, count, type, buffer, counts, places, kind,), OWN(counts[rank_in(comm)]))
COLLECTIVES(Scatter, scatter, (OUT, IN, int root,), (data, count, type, buffer, room, kind, root,),
            IF_ROOT(bytes_of(count, type) * group_of(comm)->size))
COLLECTIVES(Scatterv, scatterv, (const void *data, PARTS, MPI_Datatype type, IN, int root,),
            (data, counts, places, type, buffer, room, kind, root,), IF_ROOT(total(counts, type, comm)))
COLLECTIVES(Alltoall, alltoall, (OUT, IN,), (data, count, type, buffer, room, kind,), OWN(room) * group_of(comm)->size)
COLLECTIVES(Alltoallv, alltoallv, (const void *data, PARTS, MPI_Datatype type, void *buffer, const int rooms[], const int starts[], MPI_Datatype kind,),
            (data, counts, places, type, buffer, rooms, starts, kind,),
            data == MPI_IN_PLACE ? total(rooms, kind, comm) : total(counts, type, comm))
LOGGED(Comm_dup, comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made), collective(comm, 0))
LOGGED(Comm_split, comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm *made), (comm, colour, key, made), collective(comm, 0))
