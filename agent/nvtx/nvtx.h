// The part of NVTX's injection interface that the agent uses. Tests hold it to NVIDIA's headers.
#ifndef GPUSCOPE_NVTX_H
#define GPUSCOPE_NVTX_H

#include <stddef.h>
#include <stdint.h>

enum {
  GS_NVTX_ETID_CALLBACKS = 1,
  GS_NVTX_CB_MODULE_CORE = 1,
  GS_NVTX_CB_MODULE_CORE2 = 5,
  GS_NVTX_MESSAGE_TYPE_ASCII = 1,
  GS_NVTX_MESSAGE_TYPE_UNICODE = 2,
  GS_NVTX_MESSAGE_TYPE_REGISTERED = 3,
  GS_NVTX_NO_PUSH_POP_TRACKING = -2,

  GS_NVTX_CBID_CORE_MarkEx = 1,
  GS_NVTX_CBID_CORE_MarkA = 2,
  GS_NVTX_CBID_CORE_MarkW = 3,
  GS_NVTX_CBID_CORE_RangeStartEx = 4,
  GS_NVTX_CBID_CORE_RangeStartA = 5,
  GS_NVTX_CBID_CORE_RangeStartW = 6,
  GS_NVTX_CBID_CORE_RangeEnd = 7,
  GS_NVTX_CBID_CORE_RangePushEx = 8,
  GS_NVTX_CBID_CORE_RangePushA = 9,
  GS_NVTX_CBID_CORE_RangePushW = 10,
  GS_NVTX_CBID_CORE_RangePop = 11,
  GS_NVTX_CBID_CORE_NameOsThreadA = 14,
  GS_NVTX_CBID_CORE_NameOsThreadW = 15,

  GS_NVTX_CBID_CORE2_DomainMarkEx = 1,
  GS_NVTX_CBID_CORE2_DomainRangeStartEx = 2,
  GS_NVTX_CBID_CORE2_DomainRangeEnd = 3,
  GS_NVTX_CBID_CORE2_DomainRangePushEx = 4,
  GS_NVTX_CBID_CORE2_DomainRangePop = 5,
  GS_NVTX_CBID_CORE2_DomainRegisterStringA = 10,
  GS_NVTX_CBID_CORE2_DomainRegisterStringW = 11,
  GS_NVTX_CBID_CORE2_DomainCreateA = 12,
  GS_NVTX_CBID_CORE2_DomainCreateW = 13,
};

struct gs_nvtx_attributes {
  uint16_t version;
  uint16_t size;
  uint32_t unused[7];
  int32_t messageType;
  const void *message;
};

struct gs_nvtx_callbacks {
  size_t struct_size;
  // Each element of the table is the address of one of the program's function pointers.
  int (*GetModuleFunctionTable)(int module, void ****table, unsigned *size);
};

#endif
