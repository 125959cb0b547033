#include "slots.h"

// An entry is touched only by the thread that holds its slot.
static struct gs_chunk *warm[GS_WARM_SLOTS];

static void raise_slots_seen(uint32_t count) {
  uint32_t seen = __atomic_load_n(&gs_control->slots_seen, __ATOMIC_RELAXED);
  while (seen < count && !__atomic_compare_exchange_n(&gs_control->slots_seen, &seen, count, true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// The lowest free slot is the one most likely to be mapped already.
static bool take_lowest_free(struct gs_lease *lease) {
  const uint32_t limit = __atomic_load_n(&gs_control->slot_limit, __ATOMIC_RELAXED);
  lease->serial = __atomic_add_fetch(&gs_control->last_serial, 1, __ATOMIC_RELAXED);
  for (uint32_t slot = 0; slot < limit && slot < GS_MAX_SLOTS; slot++) {
    uint64_t *word = &gs_control->slots[slot], unclaimed = 0;
    if (__atomic_load_n(word, __ATOMIC_RELAXED)) continue;
    if (__atomic_compare_exchange_n(word, &unclaimed, lease->serial << 1, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED)) {
      lease->slot = slot;
      return true;
    }
  }
  return false;
}

static struct gs_chunk *map(uint32_t slot) {
  if (slot >= GS_WARM_SLOTS) return gs_os_map_slot(slot);
  if (!warm[slot]) warm[slot] = gs_os_map_slot(slot);
  return warm[slot];
}

bool gs_slot_claim(struct gs_lease *lease, uint32_t image, uint32_t tid, enum gs_loss *failure) {
  if (!take_lowest_free(lease)) {
    *failure = GS_LOSS_SPOOL_FULL;
    return false;
  }
  struct gs_chunk *chunk = map(lease->slot);
  if (!chunk) {
    __atomic_store_n(&gs_control->slots[lease->slot], 0, __ATOMIC_RELEASE);
    *failure = GS_LOSS_DISK;
    return false;
  }
  raise_slots_seen(lease->slot + 1);
  chunk->origin = chunk->ticks = lease->origin = gs_ticks();
  chunk->used = sizeof *chunk;
  chunk->image = image;
  chunk->tid = tid;
  gs_os_identify(chunk, gs_control);
  __atomic_store_n(&chunk->serial, lease->serial, __ATOMIC_RELEASE);
  lease->chunk = chunk;
  return true;
}

void gs_slot_disown(struct gs_lease *lease) {
  if (lease->chunk && lease->slot >= GS_WARM_SLOTS) gs_os_unmap_slot(lease->chunk);
  lease->chunk = NULL;
}

void gs_slot_seal(struct gs_lease *lease) {
  if (!lease->chunk) return;
  lease->chunk->ticks = gs_ticks();
  gs_slot_disown(lease);
  __atomic_store_n(&gs_control->slots[lease->slot], lease->serial << 1 | GS_SLOT_SEALED, __ATOMIC_RELEASE);
}
