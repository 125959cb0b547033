package ticks

const counterName = "arch_sys_counter"
