#include "intern.h"

#include <stdlib.h>
#include <string.h>

#include "os.h"

struct entry {
  struct entry *next;
  char text[];
};

static struct entry *buckets[1024];

const char *gs_intern(const char *text) {
  if (!text) return NULL;
  size_t hash = 0, length = 0;
  for (; text[length]; length++) hash = hash * 31 + (unsigned char)text[length];
  struct entry **bucket = &buckets[hash % GS_COUNT(buckets)];
  struct entry *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE), *added = NULL;
  do {
    for (const struct entry *entry = first; entry; entry = entry->next) {
      if (strcmp(entry->text, text)) continue;
      free(added);
      return entry->text;
    }
    if (!added && !(added = malloc(sizeof *added + length + 1))) return NULL;
    memcpy(added->text, text, length + 1);
    added->next = first;
  } while (!__atomic_compare_exchange_n(bucket, &first, added, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));
  return added->text;
}
