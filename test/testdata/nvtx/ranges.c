// Uses each form of NVTX annotation, and prints what the calls return.
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *end_elsewhere(void *range) {
  nvtxNameOsThreadA(gettid(), "helper");
  nvtxRangeEnd(*(nvtxRangeId_t *)range);
  return NULL;
}

int main(void) {
  nvtxMarkA("before");
  char name[16];
  for (int step = 0; step < 2; step++) {
    printf("push %d\n", nvtxRangePushA("step"));
    snprintf(name, sizeof name, "layer %d", step);  // one address, two texts
    nvtxRangePushA(name);
    nvtxRangePop();
    printf("pop %d\n", nvtxRangePop());
    nvtxMarkW(L"größe ✓");
  }

  nvtxDomainHandle_t domain = nvtxDomainCreateA("io");
  nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "read \"it\"\n");
  nvtxDomainRangePushEx(domain, &event);
  nvtxRangePushA("left open");
  nvtxDomainRangePop(domain);

  nvtxRangeId_t range = nvtxRangeStartA("handed over");
  pthread_t helper;
  pthread_create(&helper, NULL, end_elsewhere, &range);
  pthread_join(helper, NULL);
}
