// Claims and seals the spool's slots. abi.h explains the protocol.
#ifndef GPUSCOPE_SLOTS_H
#define GPUSCOPE_SLOTS_H

#include "session.h"

struct gs_lease {
  struct gs_chunk *chunk;  // NULL when nothing is held
  uint64_t serial;
  uint64_t origin;
  uint32_t slot;
};

// Takes an empty chunk for the calling thread, or gives the reason why there is none.
bool gs_slot_claim(struct gs_lease *lease, uint32_t image, uint32_t tid, enum gs_loss *failure);
void gs_slot_seal(struct gs_lease *lease);
// Forgets a lease that belongs to the parent of a fork.
void gs_slot_disown(struct gs_lease *lease);

#endif
