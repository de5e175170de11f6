/* Each process writes its records into a mapped file, so that they outlast a crash or a kill. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef uint64_t word;

static int open_record(const char *ending) {
  char path[4200];
  const char *folder = getenv("NARAVIEW_RECORDS");
  if (!folder) return -1; /* a tool that the build runs */
  snprintf(path, sizeof path, "%s/%d.%s", folder, (int)getpid(), ending);
  return open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static void *map_record(const char *ending, void *at, size_t size) {
  int file = open_record(ending);
  if (file < 0 || ftruncate(file, size)) return NULL;
  void *memory = mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | (at ? MAP_FIXED : 0), file, 0);
  close(file);
  return memory == MAP_FAILED ? NULL : memory;
}

static int list_module(struct dl_phdr_info *module, size_t size, void *file) {
  char own[4096] = "";
  if (!*module->dlpi_name && readlink("/proc/self/exe", own, sizeof own - 1) < 0) return 0;
  dprintf(*(int *)file, "%lu %s%s\n", (unsigned long)module->dlpi_addr, module->dlpi_name, own);
  return 0;
}

/* Where the program and its libraries lie, to turn addresses into lines. */
static void list_modules(void) {
  int file = open_record("modules");
  dl_iterate_phdr(list_module, &file);
  close(file);
}
